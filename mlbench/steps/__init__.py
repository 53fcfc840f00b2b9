"""Steps around an algorithm: selection and resampling before it, a threshold after it. One a module."""
