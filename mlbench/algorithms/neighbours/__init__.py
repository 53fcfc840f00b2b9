"""Nearest neighbours and Bayes' rule."""
