"""Results that others published for their own predictions. The data is not shipped."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pymetrics as pm

DATA = Path(__file__).parents[3] / "shared" / "data"

pytestmark = pytest.mark.skipif(not DATA.is_dir(), reason="the published data is not at hand")


ECG_TABLE = [
    ("1dAVb", 0.124, (795, 4, 2, 26), (0.867, 0.929)),
    ("RBBB", 0.07, (789, 4, 0, 34), (0.895, 1.000)),
    ("SB", 0.278, (808, 3, 1, 15), (0.833, 0.938)),
    ("AF", 0.390, (814, 0, 3, 10), (1.000, 0.769)),
]


@pytest.mark.parametrize(("diagnosis", "threshold", "tn_fp_fn_tp", "rates"), ECG_TABLE)
def test_ecg_table_of_ribeiro_2020(diagnosis, threshold, tn_fp_fn_tp, rates):
    frame = pd.read_csv(DATA / "ecg_ribeiro2020.csv")
    rows = frame[f"label_{diagnosis}"], frame[f"score_{diagnosis}"].astype("f4")
    counts = pm.count(*rows, thresholds=[threshold])
    assert (*counts.tn, *counts.fp, *counts.fn, *counts.tp) == tn_fp_fn_tp
    precision = pm.precision(rows[0], rows[1] > np.float32(threshold))[1]()
    recall = pm.recall_at_thresholds(*rows, [threshold])[1]()[0]
    assert (round(precision, 3), round(recall, 3)) == rates


def test_the_ecg_table_in_one_multilabel_job():
    table = pm.evaluate(
        DATA / "ecg_ribeiro2020.csv",
        label="label_*",
        class_scores="score_*",
        thresholds={diagnosis: threshold for diagnosis, threshold, *_ in ECG_TABLE},
    ).table()
    rows = {row["class"]: row for row in table.to_pylist()}
    for diagnosis, _, counts, rates in ECG_TABLE:
        row = rows[diagnosis]
        assert (row["tn"], row["fp"], row["fn"], row["tp"]) == counts
        assert (round(row["precision"], 3), round(row["recall"], 3)) == rates


def test_proc_on_the_asah_study():
    frame = pd.read_csv(DATA / "proc_asah.csv")
    wfns, s100b = pm.count(frame.label, frame.wfns), pm.count(frame.label, frame.s100b)
    low, high = s100b.roc_auc_interval()
    test = pm.compare_roc_auc(frame.label, frame.wfns, frame.s100b)
    pairs = [
        (wfns.roc_auc(), 0.823678861788618),
        (s100b.roc_auc(), 0.731368563685637),
        (((high - low) / 2 / 1.959963984540054) ** 2, 0.00266868245717244),
        (test.z, 2.20898359144091),
        (test.p_value, 0.0271757822291882),
        (wfns.partial_roc_auc(0.1), 0.0334417344173442),
    ]
    np.testing.assert_allclose(*zip(*pairs, strict=True), rtol=1e-13)


def test_rocr_hiv_scores():
    frame = pd.read_csv(DATA / "rocr_hiv.csv")
    auc = pm.count(frame.label, frame.svm, positive_label=1).roc_auc()
    assert auc == pytest.approx(0.9034605781, abs=5e-11)
