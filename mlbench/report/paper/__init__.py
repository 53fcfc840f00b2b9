"""A paper's experiments section, which holds what fits a few pages, and its appendix with the rest."""
