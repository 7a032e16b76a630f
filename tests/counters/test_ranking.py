"""`RankingCounter` against all orders of its ties, trec_eval and scikit-learn."""

import itertools
import math
import pickle

import numpy as np
import pytest
from sklearn import metrics as sklearn

import pymetrics as pm

CUT = ["ndcg", "map", "mrr", "precision", "recall", "hit_rate"]
METRICS = ["ndcg", "map", "mrr", "group_auc", *(f"{name}@{k}" for name in CUT for k in (1, 3, 10))]


def counted(*arrays, metrics=METRICS, **named):
    counter = pm.RankingCounter(metrics)
    counter.update(*arrays, **named)
    return counter


def of_one_order(name, ranked, grades):
    """`ranked` are the grades of the retrieved items, best first, and `grades` those of all."""
    stem, _, k = name.partition("@")
    top, relevant = ranked[: int(k or len(grades))], sum(grade > 0 for grade in grades)
    ranks = [rank for rank, grade in enumerate(top, 1) if grade > 0]
    if stem == "group_auc":
        pairs = [a > 0 for a, b in itertools.combinations(ranked, 2) if (a > 0) != (b > 0)]
        return np.mean(pairs) if pairs else math.nan
    if not relevant:
        return math.nan

    def dcg(gains):
        return sum(gain / math.log2(rank + 1) for rank, gain in enumerate(gains, 1))

    return {
        "ndcg": dcg(top) / dcg(sorted(grades, reverse=True)[: int(k or len(grades))]),
        "map": sum(hits / rank for hits, rank in enumerate(ranks, 1)) / relevant,
        "mrr": 1 / ranks[0] if ranks else 0,
        "precision": len(ranks) / int(k or 1),
        "recall": len(ranks) / relevant,
        "hit_rate": bool(ranks),
    }[stem]


@pytest.mark.parametrize("seed", range(60))
def test_ties_get_the_mean_over_all_their_orders(seed):
    rng = np.random.default_rng(seed)
    size = rng.integers(1, 8)
    grades = rng.choice([0, 0, 1, 2.5], size)
    scores = rng.choice([-np.inf, -0.0, 0.0, 1, 2], size)
    ties = [grades[scores == score] for score in (2, 1, 0)]
    orders = [sum(own, ()) for own in itertools.product(*map(itertools.permutations, ties))]
    expected = {m: np.mean([of_one_order(m, order, grades) for order in orders]) for m in METRICS}
    found = counted([grades], [scores]).counts()
    assert dict(found) == pytest.approx(expected, rel=1e-12, nan_ok=True)


def test_runs_without_ties_give_the_results_of_trec_eval():
    pytrec_eval = pytest.importorskip("pytrec_eval")
    rng = np.random.default_rng(0)
    queries = np.arange(40).repeat(rng.integers(1, 400, 40))
    grades = rng.integers(1, 4, len(queries)) * (rng.random(len(queries)) < (queries + 1) / 50)
    scores = np.where(rng.random(len(queries)) < 0.1, -np.inf, rng.permutation(len(queries)))
    judged, run = {}, {}
    for item, (query, grade, score) in enumerate(zip(queries, grades, scores, strict=True)):
        if grade:
            judged.setdefault(str(query), {})[str(item)] = int(grade)
        if score > -np.inf:
            run.setdefault(str(query), {})[str(item)] = score
    names = {"ndcg": "ndcg", "map": "map", "mrr": "recip_rank", "ndcg@10": "ndcg_cut_10"}
    names |= {"map@10": "map_cut_10", "precision@10": "P_10", "recall@10": "recall_10"}
    names |= {"hit_rate@10": "success_10"}
    theirs = pytrec_eval.RelevanceEvaluator(judged, set(names.values())).evaluate(run).values()
    expected = {
        ours: sum(own[name] for own in theirs) / len(judged) for ours, name in names.items()
    }
    # Alone, a metric that is cut selects its items and sorts none.
    alone = {m: counted(grades, scores, queries=queries, metrics=m).counts()[m] for m in names}
    assert alone == dict(counted(grades, scores, queries=queries, metrics=names).counts())
    assert alone == pytest.approx(expected, rel=1e-12)


@pytest.mark.usefixtures("simd")
@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "i1", "i8"])
@pytest.mark.parametrize(("items", "share"), [(7, 0.3), (100, 0.05), (300, 0.6), (2500, 0.2)])
def test_ndcg_and_auc_are_scikit_learns(dtype, items, share):
    rng = np.random.default_rng(items)
    grades = rng.random((12, items)) * (rng.random((12, items)) < share)
    grades[:, :2] = 0, 1
    scores, weights = (20 * (grades + rng.normal(size=grades.shape))).astype(dtype), rng.random(12)
    for name, k in (("ndcg", None), ("ndcg@5", 5)):
        expected = sklearn.ndcg_score(grades, scores.astype("f8"), k=k, sample_weight=weights)
        found = counted(grades, scores, weights, metrics=name).counts()[name]
        assert found == pytest.approx(expected, rel=1e-12)
    by_group = pm.group_roc_auc(grades > 0, scores, np.arange(12)[:, None])
    assert counted(grades, scores).counts()["group_auc"] == pytest.approx(by_group.mean(False))


def test_any_order_layout_or_thread_count_gives_the_same_bits():
    rng = np.random.default_rng(1)
    shape = 4000, 40
    grades = rng.random(shape) * (rng.random(shape) < 0.3)
    scores, weights = rng.integers(9, size=shape).astype("f4"), rng.integers(3, size=4000) / 3
    expected = counted(grades, scores, weights).to_bytes()
    assert counted(np.asfortranarray(grades), scores, weights[:, None]).to_bytes() == expected
    ids, rows = rng.integers(-(2**63), 2**63, 4000).repeat(40), np.arange(grades.size)
    in_runs = rng.permutation(rows.reshape(-1, 5)).ravel()
    for threads, order, keys in [
        (1, rows, rows // 40),
        (3, in_runs, ids),
        (3, rng.permutation(rows), ids),
        (1, rng.permutation(rows), (rows // 40).astype(str)),
    ]:
        arrays = (own[order] for own in (grades.ravel(), scores.ravel(), weights.repeat(40), keys))
        pm.set_num_threads(threads)
        assert counted(*arrays).to_bytes() == expected
    halves = [counted(grades[at::2], scores[at::2], weights[at::2]) for at in (1, 0)]
    assert pickle.loads(pickle.dumps(sum(halves))).to_bytes() == expected


def test_undefined_queries_are_left_out_and_counted():
    grades = [[1, 0], [0, 0], [1, 1], [1, 0], [np.nan, -1]]
    scores = [[1, 2], [1, 2], [1, 2], [-np.inf, -np.inf], [np.nan, 0]]
    found = counted(grades, scores, [1, 1, 1, 1, 0], metrics=["mrr", "group_auc"]).counts()
    assert (dict(found), found.queries) == ({"mrr": 0.5, "group_auc": 0}, 4)
    assert [found.undefined(name) for name in found] == [1, 3]
    for empty in (counted([], [], queries=[]), counted(np.zeros((3, 0)), np.zeros((3, 0)))):
        assert np.isnan(list(empty.counts().values())).all()


def test_groups_and_intervals_are_those_of_each_querys_value():
    rng = np.random.default_rng(2)
    grades, scores = rng.random((600, 4)) < 0.3, rng.random((600, 4))
    weights, sites, users = rng.random(600), np.arange(600) % 2, np.arange(600) // 3
    groups = pm.PerGroup(pm.Jackknife(pm.RankingCounter(["group_auc", "mrr"])))
    flat = [own.repeat(4)[::-1] for own in (weights, np.arange(600), sites, users)]
    groups.update(
        grades.ravel()[::-1], scores.ravel()[::-1], *flat[:2], groups=flat[2], units=flat[3]
    )
    first = np.take_along_axis(grades, (-scores).argsort(), 1).argmax(1)
    means = pm.PerGroup(pm.Jackknife(pm.MeanCounter()))
    means.update(1 / (first + 1), weights * grades.any(1), groups=sites, units=users)
    groups = pm.from_bytes(groups.to_bytes())
    for metric in ("mrr", lambda ranking: ranking["mrr"]):
        for site, expected in means.estimate("mean").items():
            found = groups.estimate(metric)[site]
            assert (found.value, found.standard_error) == (expected.value, expected.standard_error)
    assert groups.macro("mrr") == means.macro("mean")
    assert (
        groups.pooled() == counted(grades, scores, weights, metrics=["group_auc", "mrr"]).counts()
    )


def test_a_paired_difference():
    rng = np.random.default_rng(3)
    grades, noise = rng.random((300, 10)) < 0.2, rng.normal(size=(300, 10))
    new, old = pm.Jackknife(pm.RankingCounter()), pm.Jackknife(pm.RankingCounter())
    new.update(grades, noise + 1.2 * grades)
    old.update(grades.ravel(), (noise + grades).ravel(), None, np.arange(300).repeat(10))
    found = new.difference(old, "ndcg@10")
    assert 0 < found.low < found.value < found.high < 0.08
    with pytest.raises(KeyError, match="'ndcg@5' was not counted"):
        new.estimate("ndcg@5")


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        (([[1, -1]], [[1, 2]]), r"labels must be grades from 0 .* -1 at index \(0, 1\)"),
        (([[1, np.nan]], [[1, 2]]), r"labels must be grades .* nan at index \(0, 1\)"),
        (([[1, 0]], [[1, np.nan]]), r"scores must be finite, or -inf .* index \(0, 1\)"),
        (([[1, 0]], [[np.inf, 1]]), r"scores must be finite, or -inf .* index \(0, 0\)"),
        (([[1, 0]], np.array([[1, 2**53 + 1]])), r"no integer beyond 2\*\*53"),
        (([-1, 1, -2], [1, 2, 3], [0, 1, 1], [5, 6, 6]), "-2 at index 2"),
        (([1, 0, 1], [1, 2, 3], [1, 1, 2], [5, 6, 5]), "weights .* index 0 and index 2"),
        (([[1, 0]], [[1, 2]], [[1, 2]]), r"same in all rows .* \(0, 0\) and index \(0, 1\)"),
        (([[1, 0]], [[1, 2]], [-1]), r"weights must lie in \[0, 1e100\]"),
        (([1, 0], [1, 2]), "give each item's query as queries"),
        (([[1]], [[1, 2]]), "must have the same shape"),
        (([[1, 0], [1]], [[1, 2], [1]]), "rows of one shape"),
        (([1, 0], [1, 2], None, ["a", None]), "queries must have no missing"),
    ],
)
def test_a_bad_batch_is_refused_whole(arrays, message):
    counter = counted([[1, 0]], [[1, 2]])
    before = counter.to_bytes()
    with pytest.raises(ValueError, match=message):
        counter.update(*arrays)
    assert counter.to_bytes() == before


def test_a_query_lies_in_one_group():
    with pytest.raises(ValueError, match="groups must be the same in all rows of a query"):
        pm.PerGroup(pm.RankingCounter()).update([1, 0], [1, 2], queries=7, groups=["a", "b"])


@pytest.mark.parametrize("name", ["precision", "ndcg@K", "ndcg@0", "dcg", "group_auc@3"])
def test_an_unknown_metric_gets_the_known_ones(name):
    with pytest.raises(ValueError, match="must be one of 'ndcg', 'ndcg@10'"):
        pm.RankingCounter([name])


@pytest.mark.parametrize("metric", [pm.recall_at_k, pm.precision_at_k, pm.average_precision_at_k])
def test_a_relevance_matrix_is_not_taken_for_class_ids(metric):
    with pytest.raises(ValueError, match=r"0/1 matrix .* pymetrics.RankingCounter"):
        metric([[0, 0, 1], [0, 1, 1]], [[0.1, 0.2, 0.7], [0.5, 0.3, 0.2]], 1)[1]()
    assert metric([[0, 0, 1], [0, 1, 2]], [[0.7, 0.2, 0.1]] * 2, 2)[1]() >= 0.8


@pytest.mark.parametrize("k", [None, 1, 4, 99])
def test_scikit_learns_functions(k):
    rng = np.random.default_rng(4)
    gains, scores = rng.integers(-1, 3, (30, 6)), rng.integers(4, size=(30, 6))
    gains[0] = 0
    options = {"k": k, "sample_weight": rng.integers(3, size=30)}
    for name, own, more in [
        ("ndcg_score", np.abs(gains), {}),
        ("dcg_score", gains > 0, {}),
        ("dcg_score", gains / 3, {"log_base": 10}),
    ]:
        found, expected = (
            getattr(module, name)(own, scores, **options, **more)
            for module in (pm.sklearn, sklearn)
        )
        assert found == pytest.approx(expected, rel=1e-12)
    for own, score in [(gains, scores), (gains[0], scores[0]), ([[1, 0]], [[-np.inf, 0]])]:
        for module in (pm.sklearn, sklearn):
            with pytest.raises(ValueError, match=r"y_true|y_score|finite|infinity|formats"):
                module.ndcg_score(own, score)
