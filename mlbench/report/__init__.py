"""Tables, diagrams and documents."""
