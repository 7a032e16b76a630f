"""Which files on a disk a job takes, and which sets of them it refuses."""

import os

import pytest

import pymetrics as pm


def write(folder, *names):
    """Each file has one row more than the one before."""
    for rows, name in enumerate(names, 1):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("y,p\n" + "1,0.75\n" * rows)
    return [folder / name for name in names]


def rows_of(source):
    return pm.evaluate(source, label="y", scores="p").rows


@pytest.mark.parametrize("twin", ["a.csv.gz", "a.parquet", "a.snappy.parquet", "a.JSONL.zst", "a"])
def test_one_data_set_in_two_formats_is_refused(tmp_path, twin):
    paths = write(tmp_path, "a.csv", twin)
    for source in (tmp_path, tmp_path / "a*", paths):
        with pytest.raises(ValueError, match=r"same rows in two formats.*leave one out"):
            rows_of(source)


def test_shards_that_only_look_alike_all_count(tmp_path):
    write(tmp_path, "a.csv", "a.1.csv", "a.2.csv", "a.old", "in/a.tsv")
    assert rows_of([tmp_path, tmp_path / "a.csv"]) == 15


@pytest.mark.parametrize("pattern", ["*/*/*.csv", "*/in/a.csv", "**/a.csv", "*", "**"])
def test_a_folder_that_cannot_be_listed_stops_the_job(tmp_path, monkeypatch, pattern):
    write(tmp_path, "1/in/a.csv", "2/in/a.csv", "_temporary/in/a.csv")
    denied = {"_temporary"}

    def guarded(function):  # permissions would not bind root
        def call(path):
            if os.path.basename(os.path.normpath(path)) in denied:
                raise PermissionError(13, "Permission denied", path)
            return function(path)

        return call

    monkeypatch.chdir(tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", guarded(os.scandir))
        patch.setattr(os, "listdir", guarded(os.listdir))
        assert rows_of(pattern) == 3
        denied.add("2")
        with pytest.raises(PermissionError):
            rows_of(pattern)


@pytest.mark.parametrize("start", ["file://", "file://localhost", "file:"])
def test_a_file_url_has_escapes(tmp_path, start):
    [path] = write(tmp_path, "city=K%C3%B6ln/my scores #1.csv")
    url = start + path.as_uri().removeprefix("file://")
    assert pm.evaluate(url, label="y", scores="p", by="city").counts("p", {"city": "Köln"}).tp == [
        1
    ]
