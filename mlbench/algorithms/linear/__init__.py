"""Methods that learn matrices of weights, by least squares or proximal descent."""
