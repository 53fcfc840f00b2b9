"""What a column means: labels, features, text, subjects, or something that must not be learnt from."""
