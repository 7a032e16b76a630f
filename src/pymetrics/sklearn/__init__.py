"""scikit-learn 1.9's classification metrics on the pymetrics kernel, without importing it.

Any other name of `sklearn.metrics` can be imported from here too, and is scikit-learn's own.

>>> from pymetrics.sklearn import roc_auc_score
>>> roc_auc_score(["ham", "spam", "ham", "spam"], [0.2, 0.3, 0.6, 0.9])
0.75
"""

from pymetrics._runtime.borrowing import borrowing as _borrowing
from pymetrics.sklearn._accuracy import (
    accuracy_score,
    balanced_accuracy_score,
    top_k_accuracy_score,
)
from pymetrics.sklearn._agreement import cohen_kappa_score, matthews_corrcoef
from pymetrics.sklearn._curves import (
    confusion_matrix_at_thresholds,
    det_curve,
    precision_recall_curve,
    roc_curve,
)
from pymetrics.sklearn._gains import dcg_score, ndcg_score
from pymetrics.sklearn._losses import brier_score_loss, log_loss
from pymetrics.sklearn._matrices import confusion_matrix, multilabel_confusion_matrix
from pymetrics.sklearn._not_a_scorer import mark_as_metric as _mark_as_metric
from pymetrics.sklearn._precision_recall import (
    f1_score,
    fbeta_score,
    jaccard_score,
    precision_recall_fscore_support,
    precision_score,
    recall_score,
)
from pymetrics.sklearn._report import classification_report
from pymetrics.sklearn._scores import average_precision_score, roc_auc_score
from pymetrics.sklearn._trapezoid import auc

__all__ = [
    "accuracy_score",
    "auc",
    "average_precision_score",
    "balanced_accuracy_score",
    "brier_score_loss",
    "classification_report",
    "cohen_kappa_score",
    "confusion_matrix",
    "confusion_matrix_at_thresholds",
    "dcg_score",
    "det_curve",
    "f1_score",
    "fbeta_score",
    "jaccard_score",
    "log_loss",
    "matthews_corrcoef",
    "multilabel_confusion_matrix",
    "ndcg_score",
    "precision_recall_curve",
    "precision_recall_fscore_support",
    "precision_score",
    "recall_score",
    "roc_auc_score",
    "roc_curve",
    "top_k_accuracy_score",
]

# Type checkers read the list above. At run time, `__all__` also has the borrowed names.
_OUR_NAMES: list[str] = globals().pop("__all__")
for _name in _OUR_NAMES:
    _mark_as_metric(globals()[_name])

__getattr__ = _borrowing(__name__, _OUR_NAMES)
