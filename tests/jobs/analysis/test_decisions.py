"""A short, seeded run of bench/decisions.py. Its limits are the study's, widened for noise."""

import pytest

from bench import coverage, decisions, textbook
from bench.scenarios import JOBS


@pytest.mark.parametrize(
    "name",
    [
        "8 clusters",
        "200 similarity scores",
        "NDCG@10, 43 queries",
        "ROC AUC, 100 positives",
        "Macro F1, 100 classes",
    ],
)
def test_a_gain_is_found_about_as_often_as_by_the_textbook(name):
    power = decisions.power(textbook.TUNED[name], runs=60)
    assert power.textbook > 0.5
    assert power.ours >= power.textbook - 0.12
    assert not power.width > 1.2


@pytest.mark.parametrize("name", ["8 clusters", "NDCG@10, 43 queries"])
def test_without_a_gain_few_runs_find_one(name):
    assert decisions.power(textbook.TUNED[name], runs=150, has_gain=False).ours <= 0.09


@pytest.mark.parametrize("name", ["Binary, slices and fpr<=0.02", "Ranking and slices"])
def test_a_uniformly_better_model_is_better(name):
    assert decisions.better_outcomes(JOBS[name], runs=30)["better"] >= 28


def test_few_runs_give_any_of_twelve_equal_models_a_verdict():
    job = JOBS["Grades"]._replace(rows=10_500)
    assert max(decisions.equal_outcomes(job, models=12, runs=50)) <= 0.12


@pytest.mark.parametrize("name", ["A slice of grades", "A class"])
def test_a_loss_of_four_margins_is_named_first(name):
    assert decisions.named_first(decisions.PLANTED[name], runs=20)[0] >= 0.9


def test_a_healthy_day_passes_against_a_week_and_a_poor_one_fails():
    job, drops = decisions.DAYS["Binary"]
    assert decisions.failed_days(job, drops, runs=40) <= 0.075
    assert decisions.failed_days(job, drops, runs=10, loss=0.4) >= 0.9


def test_the_interval_of_a_macro_average_allows_for_its_bias():
    assert coverage.macro_coverage(labels=80, positives=15, runs=12) >= 10 / 12
    assert coverage.macro_f1_coverage(classes=1000, size=20, runs=12) >= 10 / 12
