"""Numerical routines that several algorithms share."""
