"""The model file: JSON and plain arrays in a zip archive. Opening one runs no code from it."""
