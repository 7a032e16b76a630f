"""Object stores, by way of the one that fsspec keeps in memory. tests/heavy has S3."""

import gzip
import io
import shutil
import tarfile
import time

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest
from jobs.samples import OPTIONS, assert_matches_count, predictions

import pymetrics as pm
from pymetrics._io.stores.finding import find_files
from pymetrics._io.stores.input_file import unchanged
from pymetrics._runtime.credentials import without_credentials

fsspec = pytest.importorskip("fsspec")
TABLE = predictions()


def as_bytes(write, table):
    write(table, stream := io.BytesIO())
    return stream.getvalue()


def write_stream(table, sink):
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)


@pytest.fixture
def store():
    store = fsspec.filesystem("memory")
    store.pipe("/b/logs/0.parquet", as_bytes(pq.write_table, TABLE[:1000]))
    store.pipe("/b/logs/in/1", gzip.compress(as_bytes(pq.write_table, TABLE[1000:2000])))
    store.pipe("/b/logs/in/2", as_bytes(write_stream, TABLE[2000:]))
    store.pipe({"/b/logs/_SUCCESS": b"", "/b/logs/_temporary/0.parquet": b"x", "/b/logs2": b"x"})
    yield store
    store.store.clear()  # `rm` would list folders, which some tests make fail


@pytest.mark.usefixtures("store")
@pytest.mark.parametrize(
    "source",
    ["logs", "logs/", "logs/*", "lo?s/**", ["logs/0.parquet", "logs/i[n]", "logs/in/1"]],
)
def test_files_folders_and_globs(source):
    urls = [f"memory://b/{name}" for name in ([source] if isinstance(source, str) else source)]
    report = pm.evaluate(urls, **OPTIONS)
    assert_matches_count(report, TABLE)
    assert report.files == tuple(f"memory://b/logs/{n}" for n in ("0.parquet", "in/1", "in/2"))


def test_partitions_and_text(store):
    store.pipe("/b/t/city=K%C3%B6ln/a.gz", gzip.compress(b"y,p\n1,0.75\n"))
    store.pipe("/b/t/city=X/a", b'{"y": 0, "p": 0.75}\n' * 2)
    table = pm.evaluate("memory://b/t", label="y", scores="p", by="city").table()
    assert table.select(["slice_value", "rows"]).to_pydict() == {
        "slice_value": ["", "Köln", "X"],
        "rows": [3, 1, 2],
    }


def test_a_glob_takes_the_files_that_it_would_on_a_disk(store):
    store.pipe({"/b/g/a.csv": b"y,p\n1,1\n", "/b/g/_b.csv": b"y,p\n0,0\n", "/b/g/.c.csv": b"x"})
    assert pm.evaluate("memory://b/g/*.csv", label="y", scores="p").rows == 2
    assert pm.evaluate("memory://b/g", label="y", scores="p").rows == 1


def test_the_guards_on_local_files_hold(store):
    with pytest.raises(FileNotFoundError, match="memory://b/none: no such file"):
        pm.evaluate("memory://b/none", **OPTIONS)
    with pytest.raises(FileNotFoundError, match="no file matches"):
        pm.evaluate("memory://b/*.csv", **OPTIONS)
    with pytest.raises(ValueError, match="both reports read"):
        pm.evaluate("memory://b/logs", **OPTIONS) + pm.evaluate("memory://b/logs/in", **OPTIONS)
    store.copy("/b/logs/0.parquet", "/b/logs/0 (1).parquet")
    with pytest.raises(ValueError, match="same file in two places"):
        pm.evaluate("memory://b/logs", **OPTIONS)
    store.pipe("/b/logs/_delta_log/0.json", b"{}")
    with pytest.raises(ValueError, match="memory://b/logs: this is a Delta Lake"):
        pm.evaluate("memory://b/logs/in/2", **OPTIONS)
    with pytest.raises(ValueError, match="no store called 'none'"):
        pm.evaluate("none://b", **OPTIONS)


@pytest.mark.parametrize("name", ["logs/0.parquet", "logs/in/1", "logs/in/2", "a.csv"])
@pytest.mark.parametrize("failure", ["short", "raises", "replaced"])
def test_any_request_that_fails_stops_the_job(store, monkeypatch, name, failure):
    store.pipe("/b/a.csv", as_bytes(pyarrow.csv.write_csv, TABLE))
    read, requests, failing = type(store).cat_file, 0, None

    def cat_file(self, path, start=None, end=None):
        nonlocal requests
        requests += 1
        if requests == failing and failure == "raises":
            raise ConnectionError("signed with hunter2")
        if requests == failing and failure == "replaced":
            store.pipe(path, read(self, path))
        return read(self, path, start, end - (requests == failing and failure == "short"))

    monkeypatch.setattr(type(store), "cat_file", cat_file)
    pm.evaluate(f"memory://b/{name}", **OPTIONS)
    assert requests > 2
    for failing in range(1, requests + 1):  # noqa: B007
        requests = 0
        with pytest.raises((OSError, ValueError), match=f"{name}: .*(store|changed)") as caught:
            pm.evaluate(f"memory://b/{name}", **OPTIONS)
        assert "hunter2" not in str(caught.getrepr(style="native")).replace(
            '"signed with hunter2"', ""
        )


def failing_at(monkeypatch, store, method, folder, error):
    request = getattr(type(store), method)

    def fail(self, path, *arguments, **options):
        if path.endswith(folder):
            raise error
        return request(self, path, *arguments, **options)

    monkeypatch.setattr(type(store), method, fail)


@pytest.mark.parametrize("source", ["logs", "logs/*", "logs/**", "*/*/[12]", "logs/**/[012]*"])
@pytest.mark.parametrize("error", [PermissionError, ConnectionError])
def test_a_folder_that_cannot_be_listed_stops_the_job(store, monkeypatch, source, error):
    failing_at(monkeypatch, store, "ls", "/in", error)
    with pytest.raises(OSError, match="memory://b/logs/in: cannot be read from its store"):
        pm.evaluate(f"memory://b/{source}", **OPTIONS)


def test_only_a_denial_excuses_the_look_for_a_table_log(store, monkeypatch):
    failing_at(monkeypatch, store, "info", "/b/_delta_log", PermissionError)
    assert_matches_count(pm.evaluate("memory://b/logs", **OPTIONS), TABLE)
    failing_at(monkeypatch, store, "info", "/b/_delta_log", ConnectionError)
    with pytest.raises(OSError, match="_delta_log: cannot be read from its store"):
        pm.evaluate("memory://b/logs", **OPTIONS)


def test_an_iceberg_table_and_a_converted_file_are_refused(store):
    store.pipe("/b/logs/0.csv.gz", gzip.compress(as_bytes(pyarrow.csv.write_csv, TABLE[:1000])))
    with pytest.raises(ValueError, match="same rows in two formats"):
        pm.evaluate("memory://b/logs", **OPTIONS)
    store.pipe("/b/metadata/v1.metadata.json", b"{}")
    with pytest.raises(ValueError, match="memory://b: this is an Iceberg"):
        pm.evaluate("memory://b/logs/in", **OPTIONS)


def test_through_a_cache(store, tmp_path, monkeypatch):
    monkeypatch.setitem(fsspec.config.conf, "simplecache", {"cache_storage": str(tmp_path)})
    assert_matches_count(pm.evaluate("simplecache::memory://b/logs", **OPTIONS), TABLE)


@pytest.fixture(params=["tar", "zip"])
def archive(request, tmp_path):
    """Its kind, and its path. It holds files of 2, 4, 6 and 8 rows."""
    (folder := tmp_path / "members" / "k=0").mkdir(parents=True)
    for rows in (2, 4, 6, 8):
        (folder / f"{rows}.csv").write_text("y,p\n" + "1,0.75\n" * rows)
    path = tmp_path / f"my shards.{request.param}"
    shutil.make_archive(str(path.with_suffix("")), request.param, tmp_path / "members", "k=0")
    return request.param, path


@pytest.mark.parametrize("members", ["", "k=0", "k=0/", "*/*.csv", "**"])
def test_members_of_an_archive(archive, members):
    kind, path = archive
    report = pm.evaluate(f"{kind}://{members}::{path.as_uri()}", label="y", scores="p", by="k")
    assert report.counts("p", {"k": 0}).tp == [2 + 4 + 6 + 8]
    assert report.files == tuple(f"{kind}://k=0/{n}.csv::{path.as_uri()}" for n in (2, 4, 6, 8))


@pytest.mark.parametrize(("name", "mode"), [("a.tar", "w"), ("a.tgz", "w:gz")])
@pytest.mark.parametrize("members", ["", "**/*.csv", "*/*.csv", "k/a.csv", "./k/a.csv"])
def test_a_tar_of_the_current_folder(tmp_path, name, mode, members):
    (folder := tmp_path / "members" / "k").mkdir(parents=True)
    (folder / "a.csv").write_text("y,p\n1,0.75\n")
    with tarfile.open(tmp_path / name, mode) as packed:
        packed.add(folder.parent, ".")
    report = pm.evaluate(f"tar://{members}::{tmp_path / name}", label="y", scores="p")
    assert report.counts("p").tp == [1]


@pytest.mark.parametrize("kind", ["tar", "zip"])
def test_a_damaged_archive(tmp_path, kind):
    (tmp_path / "a").write_text("y,p\n")
    with pytest.raises(OSError, match="the archive is damaged"):
        pm.evaluate(f"{kind}://a.csv::{tmp_path / 'a'}", label="y", scores="p")


def test_an_archive_gets_one_request_at_a_time(archive, monkeypatch):
    kind, path = archive
    store = fsspec.get_filesystem_class(kind)
    read, running, overlaps = store.cat_file, [], []

    def cat_file(self, *arguments, **options):
        overlaps.append(len(running))
        running.append(None)
        time.sleep(0.002)
        data = read(self, *arguments, **options)
        running.pop()
        return data

    monkeypatch.setattr(store, "cat_file", cat_file)
    assert pm.evaluate(f"{kind}://k=0::{path}", label="y", scores="p").rows == 20
    assert set(overlaps) == {0}


def test_an_archive_that_is_replaced_stops_the_job(archive):
    kind, path = archive
    found = find_files([f"{kind}://k=0::{path}"])
    with pytest.raises(ValueError, match="changed while it was read"), unchanged(found):
        path.write_bytes(path.read_bytes() + bytes(512))


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("s3://AKIA:a/b+c@d@bucket/k", "s3://bucket/k"),
        ("https://token@host:8000/a@b.csv?X-Amz-Signature=abc&d", "https://host:8000/a@b.csv"),
        ("gs://bucket/day=0?/a.csv?token=abc", "gs://bucket/day=0?/a.csv"),
        ("abfs://container@account/a@b:c", "abfs://container@account/a@b:c"),
        ("s3://AKIA:7/abc@bucket/d?y=*/a", "s3://bucket/d?y=*/a"),
        ("simplecache::sftp://me@corp.com:pw@host/a", "simplecache::sftp://host/a"),
        ("https://u:p?w@host/a?name=it's&sig=abc", "https://host/a"),
        ("zip://a.csv::https://u:pw@host/a.zip?sig=abc", "zip://a.csv::https://host/a.zip"),
        (
            "tar://*::zip://a.tar::blockcache::ftp://u:p::w@h/a",
            "tar://*::zip://a.tar::blockcache::ftp://h/a",
        ),
        ("http://host:80/a@b", "http://host:80/a@b"),
    ],
)
def test_a_url_without_its_credentials(url, shown):
    assert without_credentials(f"cannot read '{url}' now") == f"cannot read '{shown}' now"
