"""Experiments, their splits and searches, and the work of one task."""
