"""Saved state: every release loads the files in tests/saved, and nothing damaged loads."""

import os
import pickle
import struct
import zlib
from pathlib import Path

import pytest
from states import KINDS, filled

import pymetrics as pm

SAVED = Path(__file__).parents[1] / "saved"


@pytest.mark.parametrize("kind", KINDS)
def test_files_of_format_1_load_whole(kind):
    loaded, fresh = pm.load(SAVED / f"{kind}.pym"), filled(kind, 1) + filled(kind, 2)
    assert type(loaded) is type(fresh)
    assert (loaded.rows, loaded.counts()) == (fresh.rows, fresh.counts())
    assert loaded.to_bytes() == fresh.to_bytes()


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
    body[8] = 2
    (tmp_path / "new.pym").write_bytes(body + struct.pack("<I", zlib.crc32(body)))
    with pytest.raises(ValueError, match=r"new\.pym: .*version 2.*newer pymetrics"):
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
