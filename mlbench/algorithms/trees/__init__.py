"""Trees, rules and boosting."""
