"""What is asked: methods, protocols, conditions and experiment files."""
