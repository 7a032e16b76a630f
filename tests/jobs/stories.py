"""Simulated jobs with a planted fault. Each gives its rows and the options of `evaluate`."""

import numpy as np
import pyarrow as pa


def _sigmoid(logits):
    return 1 / (1 + np.exp(-logits))


def _drawn(rng, rows, **shares):
    return rng.choice(list(shares), rows, p=list(shares.values()))


def launch(seed=0, has_fault=True):
    """A better fraud model, but its new feature was out on four days, and is noise in Brazil."""
    rng, rows = np.random.default_rng(seed), 120_000
    day = rng.integers(28, size=rows)
    country = _drawn(rng, rows, us=0.35, gb=0.15, de=0.14, fr=0.12, jp=0.1, es=0.08, br=0.06)
    known, added, noise = rng.normal(size=(3, rows))
    fraud = rng.random(rows) < _sigmoid(-3.4 + 1.5 * known + 1.1 * added)
    is_out = has_fault & (day >= 17) & (day <= 20)
    added = np.where(has_fault & (country == "br"), 0.6 * noise, added)
    columns = {
        "fraud": fraud,
        "current": _sigmoid(-2.95 + 1.3 * known),
        "candidate": _sigmoid(-3.4 + 1.5 * known + 1.1 * np.where(is_out, 1.4 * noise, added)),
        "day": np.datetime64("2026-03-01") + day,
        "country": country,
        "channel": _drawn(rng, rows, app=0.5, web=0.4, phone=0.1),
    }
    options = {"label": "fraud", "scores": "candidate", "baseline": "current", "thresholds": [0.2]}
    return pa.table(columns), options | {"by": ["country", "channel", "day"]}


def leaderboard(seed=0):
    """Two language models are tied at the top, and the first of them has lost its mathematics."""
    rng, rows = np.random.default_rng(seed), 6000
    subject = _drawn(rng, rows, code=0.2, history=0.2, law=0.2, maths=0.15, medicine=0.25)
    ease = rng.normal(size=rows) * 1.5
    skills = {"production": 0.6, "tuned": 1.47, "large": 1.1, "distilled": 0.5, "small": -0.1}
    skills["tuned"] -= 2 * (subject == "maths")
    columns = {name: rng.random(rows) < _sigmoid(ease + skill) for name, skill in skills.items()}
    options = {"values": list(skills)[1:], "baseline": "production", "better": "higher"}
    return pa.table(columns | {"subject": subject}), options | {"by": "subject"}


def ranker(seed=0):
    """A better ranker, but for queries in Japanese, which its tokenizer breaks."""
    rng, queries, items = np.random.default_rng(seed), 4000, 20
    language = _drawn(rng, queries, en=0.5, de=0.15, es=0.15, fr=0.12, ja=0.08).repeat(items)
    merit, old_noise, new_noise = rng.normal(size=(3, queries * items))
    columns = {
        "query": np.arange(queries).repeat(items),
        "grade": np.digitize(merit, [0.8, 1.4, 2]),
        "bm25": merit + 1.2 * old_noise,
        "neural": merit + np.where(language == "ja", 3, 0.9) * new_noise,
        "language": language,
        "device": _drawn(rng, queries, phone=0.6, desktop=0.4).repeat(items),
    }
    options = {"label": "grade", "query": "query", "scores": "neural", "baseline": "bm25"}
    return pa.table(columns), options | {"by": ["device", "language"]}


def drift(seed=0, has_fault=True, rows=90_000):
    """One model for 90 days. On the 61st, 2 March, one of its two features goes stale."""
    rng = np.random.default_rng(seed)
    day, (first, second, noise) = rng.integers(90, size=rows), rng.normal(size=(3, rows))
    columns = {
        "churned": rng.random(rows) < _sigmoid(-1.6 + 1.3 * first + second),
        "churn": _sigmoid(-1.6 + 1.3 * first + np.where(has_fault & (day >= 60), noise, second)),
        "day": np.datetime64("2026-01-01") + day,
        "plan": _drawn(rng, rows, free=0.6, plus=0.3, business=0.1),
    }
    options = {"label": "churned", "scores": "churn", "by": ["plan", "day"], "intervals": True}
    return pa.table(columns), options
