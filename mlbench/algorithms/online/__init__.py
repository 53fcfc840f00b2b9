"""Online learning: FALT and OMKMC, their update of one row, and three ways to store what it learns."""
