"""Kernel methods, and methods built on support vector machines."""
