"""Multi-label classifiers as scikit-learn estimators."""
