"""Methods that turn the labels into tasks for a single-label classifier."""
