"""Running an experiment: what is missing goes to workers, and their results to the store."""
