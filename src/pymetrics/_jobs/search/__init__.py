"""The search for slices in which a model is worse or miscalibrated, or which are hard to predict.

The job's own pass profiles the columns (`features.py`). Each later pass is a `Round`, which sums
what a `Criterion` needs by cell. `search.py` alternates those with the tests of `_stats/discovery`.
docs/internals/slice-search.md has the method.
"""
