"""The parts of `ridge`, `kernel-ridge` and `auto`."""
