"""The methods that tune themselves: `ridge`, `kernel-ridge` and `auto`."""
