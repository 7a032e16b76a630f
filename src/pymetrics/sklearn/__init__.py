"""scikit-learn 1.9's ranking metrics on the pymetrics kernel, without importing scikit-learn.

>>> from pymetrics.sklearn import roc_auc_score
>>> roc_auc_score(["ham", "spam", "ham", "spam"], [0.2, 0.3, 0.6, 0.9])
0.75
"""

from pymetrics.sklearn._curves import (
    confusion_matrix_at_thresholds,
    precision_recall_curve,
    roc_curve,
)
from pymetrics.sklearn._scores import average_precision_score, roc_auc_score

__all__ = [
    "average_precision_score",
    "confusion_matrix_at_thresholds",
    "precision_recall_curve",
    "roc_auc_score",
    "roc_curve",
]
