"""Write predictions.csv: three models' out-of-fold scores on scikit-learn's breast cancer data."""

import csv
from pathlib import Path

import numpy as np
from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler


def main() -> None:
    cancer = load_breast_cancer()
    measured = dict(zip(cancer.feature_names, cancer.data.T, strict=True))
    malignant = (cancer.target_names[cancer.target] == "malignant").astype(int)
    # With all thirty features both models are nearly perfect, which leaves little to look at.
    names = ["mean texture", "mean smoothness", "mean compactness", "mean concavity"]
    features = np.column_stack([measured[name] for name in names])

    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    models = [
        make_pipeline(StandardScaler(), LogisticRegression()),
        RandomForestClassifier(300, min_samples_leaf=3, random_state=0),
    ]
    scores = [
        cross_val_predict(model, features, malignant, cv=folds, method="predict_proba")[:, 1]
        for model in models
    ]
    # The demo asks whether the other twenty-six features are worth measuring.
    full = cross_val_predict(models[1], cancer.data, malignant, cv=folds, method="predict_proba")
    radius = measured["mean radius"]
    size = np.array(["small", "medium", "large"])[
        np.digitize(radius, np.quantile(radius, [1 / 3, 2 / 3]))
    ]

    with Path(__file__).with_name("predictions.csv").open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["label", "logistic", "forest", "size", "full_forest"])
        writer.writerows(
            zip(malignant, *np.round(scores, 4), size, full[:, 1].round(4), strict=True)
        )


if __name__ == "__main__":
    main()
