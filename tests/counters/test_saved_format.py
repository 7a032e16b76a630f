"""Saved state: every release loads the files in tests/saved, and nothing damaged loads."""

import os
import pickle
import struct
import zlib
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
import states
from jobs.samples import assert_close_tables
from states import KINDS, KINDS_OF_FORMAT_1, KINDS_OF_FORMAT_2, filled

import pymetrics as pm
from pymetrics._counters import blocks
from pymetrics._counters.saved.format import pack, write
from pymetrics._jobs.accumulate import swept_curves

SAVED = Path(__file__).parents[1] / "saved" / "1"


@pytest.mark.parametrize("kind", KINDS_OF_FORMAT_1)
def test_files_of_format_1_load_whole(kind):
    loaded, fresh = pm.load(SAVED / f"{kind}.pym"), filled(kind, 1) + filled(kind, 2)
    assert type(loaded) is type(fresh)
    assert (loaded.rows, loaded.counts()) == (fresh.rows, fresh.counts())
    assert loaded.to_bytes() == fresh.to_bytes()


def without_finer_blocks(saved):
    """Format 2 had none."""
    return saved._replace(parts=[without_finer_blocks(p) for p in saved.parts if p.kind != "Finer"])


@pytest.mark.parametrize("kind", KINDS_OF_FORMAT_2)
def test_files_of_format_2_load_whole(kind):
    path, fresh = SAVED.with_name("2") / f"{kind}.pym", filled(kind, 1) + filled(kind, 2)
    assert (pm.load(path).rows, pm.load(path).counts()) == (fresh.rows, fresh.counts())
    assert pm.load(path).to_bytes() == (expected := pack(without_finer_blocks(fresh._dump())))
    assert path.read_bytes()[12:-4] == expected[12:-4]  # all but version and checksum


def assert_same_results(loaded, fresh):
    """An older state has counters for slices whose rows a new one keeps."""
    assert_close_tables(loaded.table(), fresh.table())
    assert loaded.notes == fresh.notes


@pytest.mark.parametrize("kind", ["sliced", "no-curves", "class"])
def test_reports_of_format_2_load_whole(kind, monkeypatch):
    loaded, fresh = pm.load(SAVED.with_name("2") / f"{kind}-report.pym"), states.report(kind)
    totals = loaded + fresh, pm.from_bytes((fresh + loaded).to_bytes()), loaded + loaded
    tables = [str(report.table().to_pydict()) for report in totals]
    assert tables == tables[:1] * 3
    monkeypatch.setattr(blocks, "MOST_FINER_ROWS", 0)  # format 2 had none
    assert_same_results(loaded, states.report(kind))


@pytest.mark.parametrize("kind", KINDS)
def test_files_of_format_3_load_whole(kind):
    fresh = filled(kind, 1) + filled(kind, 2)
    assert pm.load(SAVED.with_name("3") / f"{kind}.pym").to_bytes() == fresh.to_bytes()


@pytest.mark.parametrize("kind", sorted(states.REPORTS.keys() - {"ranking"}))
def test_reports_of_format_3_load_whole(kind):
    fresh = states.report(kind, **({"better": "higher"} if kind == "mean" else {}))
    loaded = pm.load(SAVED.with_name("3") / f"{kind}-report.pym")
    if kind not in ("sliced", "no-curves"):
        assert loaded.to_bytes() == fresh.to_bytes()
    assert_same_results(pm.from_bytes(loaded.to_bytes()), fresh)
    assert_same_results(loaded + fresh, fresh + fresh)


@pytest.mark.parametrize("kind", states.REPORTS)
def test_reports_of_format_4_load_whole(kind):
    loaded = pm.load(SAVED.with_name("4") / f"{kind}-report.pym")
    assert loaded.to_bytes() == states.report(kind).to_bytes()


def test_a_ranking_of_format_3_keeps_its_values_and_meets_new_ones():
    old = pm.load(SAVED.with_name("3") / "ranking-report.pym")
    fresh = states.report("ranking", skip_empty_queries=True)
    assert (old.table().to_pylist(), old.notes) == (fresh.table().to_pylist(), fresh.notes)
    assert fresh.verdict("p", old).outcome == "identical"
    total = pm.from_bytes((old + fresh).to_bytes())
    assert total.counts("p") == {**old.counts("p")} and total.rows == 2 * old.rows
    assert any("too old to tell" in note.text for note in total.notes)
    with pytest.raises(ValueError, match="differ in skip_empty_queries"):
        states.report("ranking").verdict("p", old)


@pytest.mark.filterwarnings("ignore:ROC AUC is only known")
def test_pickled_results_of_format_2_load_whole():
    loaded = pickle.loads((SAVED.with_name("2") / "results.pickle").read_bytes())
    for old, new in zip(loaded, states.results(), strict=True):
        assert isinstance(old, dict) or type(old) is type(new)
        np.testing.assert_equal(old, dict(new) if isinstance(old, dict) else new)


def test_means_pickled_in_format_2_merge_with_new_ones():
    loaded = pickle.loads((SAVED.with_name("2") / "means.pickle").read_bytes())
    for (old, _), (new, _) in zip(loaded, states.mean_pairs(), strict=True):
        assert (old(), old.variables) == (new(), new.variables)
        old.merge(new)
        new.merge(new)
        again = pickle.loads(pickle.dumps(old))
        assert (again(), again.variables) == (new(), new.variables)


def test_pickles_of_format_1_load_whole():
    counter, counts, pairs = pickle.loads((SAVED / "objects.pickle").read_bytes())
    assert counter.counts() == counts == filled("exact", 1).counts()
    assert {value.name: float(value) for value, _ in pairs} == {
        "precision": 0.5, "auc": 0.75, "accuracy": 0.5, "mean_iou": 0.25, "mean": 1.5,
        "mean_tensor": 3,
    }  # fmt: skip


@pytest.mark.parametrize("kind", KINDS)
def test_any_cut_flip_or_addition_is_refused(kind):
    data = filled(kind, 2).to_bytes()
    flipped = (data[:i] + bytes([data[i] ^ 1 << i % 8]) + data[i + 1 :] for i in range(len(data)))
    for damaged in (*(data[:size] for size in range(len(data))), *flipped, data + b"\0"):
        with pytest.raises(ValueError, match="saved"):
            pm.from_bytes(damaged)


def test_a_newer_version_is_refused_by_name(tmp_path):
    body = bytearray(filled("exact", 1).to_bytes()[:-4])
    body[8] = 5
    (tmp_path / "new.pym").write_bytes(body + struct.pack("<I", zlib.crc32(body)))
    with pytest.raises(ValueError, match=r"new\.pym: .*version 5.*newer pymetrics"):
        pm.load(tmp_path / "new.pym")


@pytest.mark.skipif(os.name != "posix", reason="needs links and modes")
def test_saving_keeps_links_and_permissions_and_leaves_no_draft(tmp_path):
    target, link = tmp_path / "state.pym", tmp_path / "link.pym"
    target.touch(0o600)
    link.symlink_to(target)
    filled("exact", 1).save(link)
    assert pm.load(target).rows == 30
    assert target.stat().st_mode & 0o777 == 0o600
    assert sorted(tmp_path.iterdir()) == [link, target]
    with pytest.raises(FileNotFoundError, match=r"absent/state\.pym"):
        filled("exact", 1).save(tmp_path / "absent" / "state.pym")


def test_curves_and_classes_pickled_in_format_1_merge_with_new_ones():
    i = np.arange(600)
    scored = i * 7 % 11 < 4, (i * 37 % 601 / 601).astype("f4"), i % 9 * 0.1
    fresh = [
        (pm.auc(curve="PR"), scored),
        (pm.sensitivity_at_specificity(specificity=0.8), scored),
        (pm.auc(num_thresholds=500), scored),
        (pm.mean_iou(num_classes=4), (i % 3, i % 4, scored[2])),
        (pm.mean_per_class_accuracy(num_classes=4), (i % 3, i % 4, scored[2])),
    ]
    loaded = pickle.loads((SAVED / "pairs.pickle").read_bytes())
    recorded = [
        0.39142782476232596,
        0.22847301951779564,
        0.5237302858178742,
        0.12208946846282373,
        0.24705043296443555,
    ]
    for (old, _), ((new, update_op), batch), value in zip(loaded, fresh, recorded, strict=True):
        update_op(*batch)
        assert [float(old), float(new)] == pytest.approx([value] * 2, rel=1e-14)
        old.merge(new)
        update_op(*batch)
        np.testing.assert_equal(old.variables, new.variables)


@pytest.mark.parametrize("rows", [1, 63, 64, 65, 1000])
def test_packing_keeps_integers_of_any_width(rng, rows):
    for width in range(65):
        shift = np.uint64(rng.integers(65 - max(width, 1)))
        values = rng.integers(2**width, size=rows, dtype=np.uint64) << shift
        values |= rng.integers(2, dtype=np.uint64) << np.uint64(63)
        pieces = []
        pm._core.pack(values, pieces.append)
        data = np.frombuffer(b"".join(pieces), np.uint8)
        unpacked, size = pm._core.unpack(data, rows, 1)
        assert (unpacked.tolist(), size) == (values.tolist(), len(data))
        with pytest.raises(ValueError, match="cut short"):
            pm._core.unpack(data[:-1], rows, 1)


@pytest.mark.parametrize("max_points", [None, 65_536])
@pytest.mark.parametrize("scores", ["uniform", "logits"])
def test_states_are_far_smaller_than_their_plain_arrays(rng, scores, max_points):
    labels, z = rng.random(300_000) < 0.3, rng.normal(size=300_000)
    wide = z if scores == "logits" else rng.random(len(z))
    for values, weights, share in [
        (wide.astype("f4"), None, 1 / 4),
        (wide, None, 1 / 2),
        (wide, np.exp(z), 1),
    ]:
        counter = pm.CurveCounter(max_points=max_points)
        counter.update(labels, values, weights)
        words = 1 + bool(max_points) + (2 if weights is None else 4)
        assert len(counter.to_bytes()) < share * 8 * words * len(counter.counts().thresholds)


def test_saving_hands_on_small_pieces(rng):
    counter = pm.CurveCounter()
    counter.update(rng.random(10**6) < 0.5, rng.random(10**6))
    sizes = []
    write(counter._dump(), lambda piece: sizes.append(len(piece)))
    assert max(sizes) < 2**17 < sum(sizes) / 30


def test_save_replaces_only_an_empty_file_or_a_state(tmp_path):
    path, counter = tmp_path / "state", filled("exact", 1)
    path.write_text("y,p\n")
    with pytest.raises(FileExistsError, match=r"state: this file exists .*force=True"):
        counter.save(path)
    assert path.read_text() == "y,p\n"
    counter.save(path, force=True)
    (counter + counter).save(path)
    assert pm.load(path).rows == 60


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_full_disk_is_named():
    with pytest.raises(OSError, match=r"No space left.*/dev/full"):
        filled("exact", 1).save("/dev/full")


def test_a_state_without_finer_blocks_is_identical_to_one_with_them(rng, monkeypatch):
    labels, scores = rng.random(1500) < 0.3, rng.random(1500)
    counter = pm.Jackknife(pm.CurveCounter())
    counter.update(labels, scores)
    monkeypatch.setattr(swept_curves, "MOST_KEPT_ROWS", 0)  # kept rows always have them
    report = pm.evaluate(
        pa.table({"y": labels, "p": scores}), label="y", scores="p", intervals=True
    )
    old_counter, old_report = (
        pm.from_bytes(pack(without_finer_blocks(own._dump()))) for own in (counter, report)
    )
    assert old_counter.estimate("roc_auc") != counter.estimate("roc_auc")
    assert counter.difference(old_counter, "roc_auc") == (0, 0, 0, 0, 1)
    assert {*report.comparison(old_report)["verdict"].to_pylist()} == {"identical"}
