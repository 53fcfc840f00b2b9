"""Measures of the predicted label sets."""

from mlbench.arrays import Array
from mlbench.measures.counting import mean, ratio


def set_measures(truth: Array, predicted: Array, known: Array) -> dict[str, float]:
    """`truth` and `predicted` are false where a cell is not `known`."""
    both = truth & predicted
    hits, n_true, n_predicted = both.sum(axis=1), truth.sum(axis=1), predicted.sum(axis=1)
    both_empty = (n_true == 0) & (n_predicted == 0)
    precision = mean(ratio(hits, n_predicted) + both_empty)
    recall = mean(ratio(hits, n_true) + both_empty)
    label_hits, label_totals = both.sum(axis=0), truth.sum(axis=0) + predicted.sum(axis=0)
    label_f1, micro_f1 = ratio(2 * label_hits, label_totals), ratio(2 * hits.sum(), label_totals.sum())
    is_measured = known.any(axis=0)
    return {
        "hamming_loss": float((truth != predicted).sum() / known.sum()),
        "precision": precision,
        "recall": recall,
        "f1": 2 * precision * recall / (precision + recall) if precision + recall else 0.0,
        "macro_f1": mean(label_f1[is_measured]),
        "macro_f1_mulan": mean((label_f1 + (label_totals == 0))[is_measured]),
        "micro_f1": float(micro_f1),
        "micro_f1_mulan": float(micro_f1) if label_totals.any() else 1.0,
        "example_f1": mean(ratio(2 * hits, n_true + n_predicted) + both_empty),
        "accuracy": mean(ratio(hits, n_true + n_predicted - hits) + both_empty),
        "subset_accuracy": mean((truth == predicted).all(axis=1)),
    }
