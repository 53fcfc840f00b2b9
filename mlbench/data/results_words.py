"""The words that tables of results use for what is not a result."""

import re
from collections.abc import Sequence

from mlbench.data.columns.numerals import SPREADSHEET_ERRORS, is_missing
from mlbench.errors import fold_name


def _any_case(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


DATASET = _any_case(r"(data|data[ _-]?set|problem|task|benchmark|corpus)s?([ _-]?name)?|数据集")
ALGORITHM = _any_case(
    r"((algorithm|algo|method|model|classifier|learner|technique|estimator|architecture|pipeline|variant"
    r"|config|configuration|system)s?|approach(es)?|strateg(y|ies))([ _-]?name)?|算法|方法|模型"
)
MEASURE = _any_case(r"(measure|metric)s?|criterion|指标")
FOLD = _any_case(
    r"(fold|repeat|repetition|rep|run|seed|split|trial|iteration|resample)([ _-]?(id|no|number))?"
)
NUMBERED_FOLD = _any_case(rf"({FOLD.pattern}|cv)[ _#-]*\d+(_test_score)?|\d+(st|nd|rd|th)? {FOLD.pattern}")
SPREAD = _any_case(r"(.*[ _.(-])?(std|sd|stdev|±)\)?")
SIZE = _any_case(
    r"(#|n|no\.?|num|number)?[ _.]?(of )?(instance|sample|example|row|feature|attribute|label|dimension)s"
    r"|(#|n_|num_?) ?(instance|sample|example|feature|attr|label|class|inst|feat)\w*\.?"
    r"|classes|size|(label )?(cardinality|density)|lcard|lden|样本数|特征数|标签数"
)
SIZE_SYMBOL = _any_case(r"[ndmqlpk]|dim|\|[a-z]\||#.*|train|test")
COUNT = re.compile(r"\d+|[1-9]\d{0,2}(,\d{3})+")
SHARE = re.compile(r"0?[.,]\d+|[01]([.,]0*)?|.*%")
# As `fold_name` spells them.
FAMILIAR_ALGORITHM = re.compile(
    r"br|cc|ecc|lp|clr|e?ps|rakel[do]?|homer|lift|llsf|glocal|(ml|br)?knn|bpmll|(rank)?svm|rf|randomforest|mlp"
    r"|xgboost|lightgbm|adaboost.*|c4\.5|j48|nb|naivebayes|lr|cnn|lstm|bert|ours|proposed|baseline"
)
# Likewise, and without brackets or arrows.
_AVERAGED = r"(macro|micro|example|sample|instance|label|weighted|average|avg|mean|based|ranking|rank)*"
_LOSS = re.compile(
    rf"{_AVERAGED}(.*loss|.*error(rate)?|coverage|hamming|hl|rl|oe|cov?|r?mse|mae|(train|test|run)?(ing)?time)"
)
_SCORE = re.compile(
    rf"{_AVERAGED}(precision|prec|recall|f1?|(subset|balanced)?acc(uracy)?|exactmatch(ratio)?|(roc|pr)?auc|auroc"
    rf"|auprc?|m?ap|lrap|jaccard|mcc|kappa|sensitivity|specificity|ndcg|p(?=@))(score|measure)?{_AVERAGED}(@\w+)?"
)

_GAP = _any_case(
    r"dn[fr]|oo[mt]|t[./]?o\.?|m[./]?o\.?|n\.?[ad]\.?|none|x|×|/|\*+|-+|time[d]?[ -]?out|out of (memory|time)"
    r"|did not finish|fail(ed|ure)?|error|crash(ed)?|> ?\d+ ?(s|min|h|d|hours?|days?)|超时"
)
_OF_COLUMNS = r"average|avg|ave|mean|median|total|overall|sum|ranks?|ranking|avg?e?rank|wins?"
_OF_ROWS = (
    rf"{_OF_COLUMNS}|ties|loss(es)?|std|sd|stdev|stddev|deviation|variance|pvalue|best|worst|min|max|minimum|maximum"
    r"|friedman|wilcoxon|mittelwert|durchschnitt|rang|moyenne|promedio|m[eé]dia|среднее"
)
_FILLER = r"tie|of|the|all|over|across|data|sets?|datasets?|standard|dev|no|number|count|times|test|value"
_CHINESE = re.compile(r"(总体?|算术)?平均.{0,4}|均值|排名|排序|标准差|[总合]计|胜/平/负")


def is_gap(cell: str) -> bool:
    return (is_missing(cell) and cell.lower() not in SPREADSHEET_ERRORS) or bool(_GAP.fullmatch(cell))


def direction(name: str) -> int:
    """1 for the name of a measure that is better when higher, -1 when lower, and 0 for any other name.

    >>> [direction(name) for name in ("Avg. Precision ↑", "F1 (macro)", "one-error", "Average", "yeast")]
    [1, 1, -1, 0, 0]
    """
    bare = re.sub(r"[(（\[].*|[.↑↓]", "", fold_name(name))
    return 1 if _SCORE.fullmatch(bare) else -1 if _LOSS.fullmatch(bare) else 0


def are_measures(names: Sequence[str]) -> bool:
    n_known = sum(bool(direction(name)) for name in names)
    return n_known > 1 and 2 * n_known >= len(names)


def is_summary(name: str) -> bool:
    """Whether a row is named for a summary of the others.

    >>> [is_summary(name) for name in ("Avg. rank (all)", "p-value", "Mean F1", "mean-shift", "best buy")]
    [True, True, True, False, False]
    """
    return _is_made_of(name, _OF_ROWS) or bool(re.match(r"(?i)(average|avg\.?|mean|overall) ", name))


def is_summary_column(name: str) -> bool:
    """Stricter than for rows, as an algorithm may be called Max or Mean Teacher."""
    return _is_made_of(name, _OF_COLUMNS) or bool(SPREAD.fullmatch(name))


def _is_made_of(name: str, summaries: str) -> bool:
    bare = re.sub(r"[(（\[].*", "", name).strip(" *:：").lower()
    parts = re.findall(r"[^\W_]+", re.sub(r"\bp[ -]?val(ue)?s?\b", "pvalue", bare))
    telling = [part for part in parts if not re.fullmatch(_FILLER, part)]
    is_record = bool(re.fullmatch(r"w(ins?)?/[td](ies?|raws?)?/l(oss(es)?|ose)?", bare))
    return (
        is_record
        or bool(_CHINESE.fullmatch(bare))
        or (bool(telling) and all(re.fullmatch(summaries, part) for part in telling))
    )
