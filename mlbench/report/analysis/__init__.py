"""From selected rows to comparisons and claims. Numbers only."""
