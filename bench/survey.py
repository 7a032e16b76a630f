"""Every public function and counter, through each kind of array and at three sizes, worst first.

A peer gets NumPy arrays, and is charged for turning the other kinds into those.
"""

from __future__ import annotations

import time
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

import pymetrics as pm
from bench import harness
from bench.survey_cases import Case, cases, make_arrays

SMALL, MEDIUM, LARGE = 200, 300_000, 3_000_000
NOT_COUNTING = {
    "build_info", "clear_collection", "from_bytes", "get_collection", "get_num_threads", "load",
    "set_num_threads",
}  # fmt: skip


class Timing(NamedTuple):
    ratio: float
    seconds: float
    kind: str


def _kinds() -> dict[str, Callable[[np.ndarray], Any]]:
    """How each kind of array is made; None where it cannot hold the values."""
    kinds: dict[str, Callable[[np.ndarray], Any]] = {"NumPy": np.asarray, "list": np.ndarray.tolist}
    if pd := harness.peer("pandas"):
        kinds["pandas"] = lambda a: pd.Series(a) if a.ndim == 1 else pd.DataFrame(a)
    if pl := harness.peer("polars"):
        kinds["Polars"] = lambda a: pl.Series(a) if a.ndim == 1 else pl.DataFrame(a)
    if pa := harness.peer("pyarrow"):
        kinds["Arrow"] = lambda a: pa.array(a) if a.ndim == 1 else None
    if torch := harness.peer("torch"):
        kinds["torch"] = lambda a: None if a.dtype.kind == "U" else torch.from_numpy(a)
    return kinds


def _best(call: Callable[..., object], arrays: list[Any]) -> tuple[float, Any]:
    """The best time of up to 50 calls in 20 ms, and of at least two unless they are slow."""
    times: list[float] = []
    while len(times) < 50 and sum(times) < (0.1 if len(times) == 1 else 0.02):
        start = time.perf_counter()
        answer = call(*arrays)
        times.append(time.perf_counter() - start)
    return min(times), answer


def _assert_same(ours: Any, theirs: Any, name: str) -> None:
    if isinstance(theirs, str):
        assert ours == theirs, name
    elif isinstance(theirs, tuple):
        for our_part, their_part in zip(ours, theirs, strict=True):
            _assert_same(our_part, their_part, name)
    else:
        np.testing.assert_allclose(ours, theirs, rtol=1e-5, err_msg=name)


def _survey(all_cases: list[Case], n: int, kinds: dict[str, Any]) -> dict[str, list[Timing]]:
    """Each case's timings by kind of array, NumPy first."""
    plain = make_arrays(n)
    peers = {c.name: _best(c.peer, [plain[name] for name in c.arrays.split()]) for c in all_cases}
    found: dict[str, list[Timing]] = {case.name: [] for case in all_cases}
    for kind, wrap in kinds.items():
        arrays = {name: made for name, array in plain.items() if (made := wrap(array)) is not None}
        converting = {name: _best(np.asarray, [array])[0] for name, array in arrays.items()}
        for case in all_cases:
            names = case.arrays.split()
            if not arrays.keys() >= set(names):
                continue
            seconds, answer = _best(case.start(), [arrays[name] for name in names])
            peer_seconds, peer_answer = peers[case.name]
            if case.same_answer:
                _assert_same(answer, peer_answer, f"{case.name} of {kind}")
            peer_seconds += sum(converting[name] for name in names)
            found[case.name].append(Timing(seconds / peer_seconds, seconds, kind))
    return found


def _assert_complete(all_cases: list[Case]) -> None:
    public = {
        name
        for name in pm.__all__
        if name not in NOT_COUNTING and (name.islower() or hasattr(getattr(pm, name), "update"))
    }
    if any(case.same_answer for case in all_cases):
        public |= {f"sklearn.{name}" for name in pm.sklearn._OUR_NAMES}
    lacking = public - {case.name.split()[0] for case in all_cases}
    assert not lacking, f"The survey has no case for {sorted(lacking)}."


def run() -> None:
    all_cases, kinds = cases(), _kinds()
    _assert_complete(all_cases)
    peer_names = {case.name: case.peer_name for case in all_cases}
    for n in (SMALL, MEDIUM, LARGE):
        harness.heading(f"Survey, {n:,} rows: time and ratio to the peer for NumPy; the worst kind")
        # A list costs the same per value at any size, and scikit-learn would take minutes.
        chosen = [case for case in all_cases if n < LARGE or case.peer_name == "NumPy"
                  or case.arrays in ("label score", "class predicted")]  # fmt: skip
        sized_kinds = {kind: wrap for kind, wrap in kinds.items() if n < LARGE or kind != "list"}
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            found = _survey(chosen, n, sized_kinds)
        for name, timings in sorted(found.items(), key=lambda item: max(item[1]), reverse=True):
            plain, worst = timings[0], max(timings)
            harness.note(
                name,
                f"{plain.seconds * 1e3:9.3f} ms {plain.ratio:6.2f} x {peer_names[name]:<13}"
                f"{worst.ratio:6.2f} {worst.kind}",
            )
        drop_ins = {name: t[0].ratio for name, t in found.items() if name.startswith("sklearn.")}
        if n == MEDIUM and drop_ins:
            slowest = max(drop_ins, key=drop_ins.__getitem__)
            harness.target("pymetrics.sklearn", drop_ins[slowest], 0.1, "x scikit-learn", slowest)
