"""What FALT and OMKMC share: the update of one row, and three ways to store the functions that it learns."""
