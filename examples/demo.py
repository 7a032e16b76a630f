"""Stream two models' predictions in batches, and print precision and recall at some thresholds."""

from pathlib import Path

import numpy as np

import pymetrics as pm

THRESHOLDS = [0.1, 0.3, 0.5, 0.7, 0.9]

rows = np.genfromtxt(Path(__file__).with_name("predictions.csv"), delimiter=",", names=True)
print(f"{len(rows)} tumours, {rows['label'].sum():.0f} of them malignant")

for model in ("logistic", "forest"):
    precision, update_precision = pm.precision_at_thresholds(thresholds=THRESHOLDS)
    recall, update_recall = pm.recall_at_thresholds(thresholds=THRESHOLDS)
    curve = pm.CurveCounter()
    for batch in np.array_split(rows, 6):
        for update in (update_precision, update_recall, curve.update):
            update(batch["label"], batch[model])

    print(f"\n{model}: ROC AUC {curve.counts().roc_auc():.3f}")
    print("             precision  recall")
    for threshold, p, r in zip(THRESHOLDS, precision(), recall(), strict=True):
        print(f"score > {threshold}  {p:9.3f}  {r:6.3f}")
