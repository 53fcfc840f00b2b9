"""Result rows: the store that keeps them, and CSV to carry them."""
