"""What turns raw rows into decisions, and the search that tunes it."""
