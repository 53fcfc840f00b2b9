import sys
from pathlib import Path

from mine import Ridge

sys.path.insert(0, str(Path(__file__).with_name("lib")))
from shared_gain import GAIN


class Outside(Ridge):
    grid = {"alpha": [1, 100]}  # noqa: RUF012

    def decision_function(self, X):
        return GAIN * super().decision_function(X)


def hit_rate(truth, scores, predicted):
    return float(truth[range(len(truth)), scores.argmax(axis=1)].mean())


hit_rate.higher_is_better = True
