"""Columns of text as word counts. A run weighs them by tf-idf, from its training rows alone."""

import unicodedata
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from mlbench.data import limits
from mlbench.data.columns.numerals import is_missing
from mlbench.errors import InputError

# scikit-learn's rule is two or more letters or digits. Here a vowel sign or accent counts as one of them.
# Chinese and Japanese put no space between words, and one Korean syllable can be a word.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー]"
_WORD = rf"(?V1){_UNSPACED}|[[\p{{L}}\p{{N}}_]--{_UNSPACED}][\w--{_UNSPACED}]+|\p{{Hangul}}"


def count_words(
    texts: Sequence[str], place: str, vocabulary: Sequence[str] | None = None
) -> tuple[sparse.csr_array, tuple[str, ...]]:
    """How often each text has each word, and the words: those of `vocabulary`, or else all."""
    import regex
    from sklearn.feature_extraction.text import CountVectorizer  # slow to import

    word = regex.compile(_WORD)

    def words(text: str) -> list[str]:
        return [] if is_missing(text) else word.findall(unicodedata.normalize("NFC", text).lower())

    counter = CountVectorizer(analyzer=words, vocabulary=vocabulary, dtype=np.float64)
    try:
        counts = counter.fit_transform(texts)
    except ValueError:
        raise InputError(f"{place} holds no words.") from None
    limits.require_at_most(limits.MAX_COLUMNS, counts.shape[1], "words", place)
    return sparse.csr_array(counts), tuple(counter.get_feature_names_out())
