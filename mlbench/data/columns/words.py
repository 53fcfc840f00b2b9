"""Columns of text as word counts. A run weighs them by tf-idf, from its training rows alone."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from mlbench.data import limits
from mlbench.data.columns.numerals import is_missing
from mlbench.errors import InputError

# scikit-learn's rule, two or more letters or digits; but Chinese and Japanese put no space between words.
_UNSPACED = r"\u3040-\u30ff\u3400-\u9fff"
_WORD = rf"[{_UNSPACED}]|[^\W{_UNSPACED}]{{2,}}"


def count_words(
    texts: Sequence[str], place: str, vocabulary: Sequence[str] | None = None
) -> tuple[sparse.csr_array, tuple[str, ...]]:
    """How often each text has each word, and the words: those of `vocabulary`, or else all."""
    from sklearn.feature_extraction.text import CountVectorizer  # slow to import

    counter = CountVectorizer(token_pattern=_WORD, vocabulary=vocabulary, dtype=np.float64)
    try:
        counts = counter.fit_transform("" if is_missing(text) else text for text in texts)
    except ValueError:
        raise InputError(f"{place} holds no words.") from None
    limits.require_at_most(limits.MAX_COLUMNS, counts.shape[1], "words", place)
    return sparse.csr_array(counts), tuple(counter.get_feature_names_out())
