"""What is asked, as frozen types: the notation of algorithms, protocols, styles and keys."""
