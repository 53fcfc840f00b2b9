"""The table model, and the tables of a report."""
