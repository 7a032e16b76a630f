"""S3, against moto's server on this machine, behind a proxy that counts and drops what is sent."""

import gzip
import http.client
import io
import threading
import traceback
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import fsspec
import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest
import s3fs
from distributed import Client
from jobs.samples import OPTIONS, assert_matches_count, predictions
from moto.server import ThreadedMotoServer

import pymetrics as pm
import pymetrics.dask
from pymetrics.__main__ import main

KEY, SECRET = "AKIADUMMYKEY", "dummy/secret+value"
TABLE = predictions()
SCORES = {"label": "y", "scores": "b"}


class Proxy(BaseHTTPRequestHandler):
    """Keeps its settings and its count on the server."""

    def do_GET(self):
        server = self.server
        upstream = http.client.HTTPConnection("127.0.0.1", server.upstream)
        upstream.request(self.command, self.path, headers=dict(self.headers))
        response = upstream.getresponse()
        status, headers, body = response.status, response.getheaders(), response.read()
        upstream.close()
        if server.denies:
            body = f"<Error><Code>AccessDenied</Code><Message>{KEY} {SECRET}</Message></Error>"
            status, headers, body = 403, [("Content-Length", len(body))], body.encode()
        self.send_response_only(status)
        for header in headers:
            self.send_header(*header)
        self.end_headers()
        if len(body) > 70_000 and server.drops:
            server.drops -= 1
            body = body[: body.index(b"\n", 60_000) + 1]
        server.sent += len(body)
        self.wfile.write(body * (self.command != "HEAD"))

    do_HEAD = do_GET


def as_bytes(write, table):
    write(table, stream := io.BytesIO())
    return stream.getvalue()


@pytest.fixture(scope="module")
def running():
    moto = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    moto.start()
    with (
        ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as proxy,
        pytest.MonkeyPatch.context() as patch,
    ):
        proxy.upstream, proxy.denies, proxy.drops, proxy.sent = (
            moto.get_host_and_port()[1],
            False,
            0,
            0,
        )
        proxy.url = f"http://127.0.0.1:{proxy.server_port}"
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        for name, value in {
            "AWS_ENDPOINT_URL": proxy.url,
            "AWS_DEFAULT_REGION": "eu-west-1",
            "AWS_ACCESS_KEY_ID": KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET,
            "AWS_EC2_METADATA_DISABLED": "true",
            "NO_PROXY": "127.0.0.1",
        }.items():
            patch.setenv(name, value)
        settings = {"endpoint_url": proxy.url, "key": KEY, "secret": SECRET}
        patch.setitem(
            fsspec.config.conf, "s3", settings | {"client_kwargs": {"region_name": "eu-west-1"}}
        )
        patch.setattr(s3fs.S3FileSystem, "retries", 2)

        store = fsspec.filesystem("s3", endpoint_url=f"http://127.0.0.1:{proxy.upstream}")
        store.mkdir("bucket")
        for day in (9, 10, 11):
            rows = TABLE.filter(pa.array(TABLE["day"].to_numpy() == day)).drop_columns("day")
            store.pipe(f"bucket/logs/day={day}/0.parquet", as_bytes(pq.write_table, rows))
        noise = np.random.default_rng(0).bytes(2000 * len(TABLE))
        unused = pa.array(np.frombuffer(noise, "S2000"), pa.binary())
        wide = pa.table(
            {
                "y": TABLE["y"],
                "m": pa.StructArray.from_arrays([unused, TABLE["b"].chunk(0)], ["x", "b"]),
            }
        )
        text = as_bytes(pyarrow.csv.write_csv, TABLE)
        store.pipe("bucket/wide.parquet", as_bytes(pq.write_table, wide))
        store.pipe({"bucket/a.csv": text, "bucket/b.gz": gzip.compress(text)})
        store.pipe("bucket/logs/_SUCCESS", b"")
        store.call_s3("put_object", Bucket="bucket", Key="logs/day=9/", Body=b"")
        store.pipe({"bucket/both": text, "bucket/both/a": b"y,b\n1,1\n", "bucket/logs": b""})
        store.pipe("bucket/a b.csv", text)
        store.call_s3("put_object_acl", Bucket="bucket", Key="a b.csv", ACL="public-read")
        store.call_s3("put_object_acl", Bucket="bucket", Key="a.csv", ACL="public-read")
        yield proxy
        proxy.shutdown()
    moto.stop()


@pytest.fixture
def server(running):
    running.denies, running.drops, running.sent = False, 0, 0
    return running


@pytest.mark.usefixtures("server")
@pytest.mark.parametrize("path", ["logs", "logs/", "logs/day=*", "lo*/**/*.parquet"])
def test_folders_and_globs(path):
    report = pm.evaluate(f"s3://bucket/{path}", **OPTIONS)
    assert_matches_count(report, TABLE)
    assert report.files[0] == "s3://bucket/logs/day=10/0.parquet"
    assert KEY.encode() not in report.to_bytes()


@pytest.mark.usefixtures("server")
def test_on_dask():
    source = ["s3://bucket/logs", "s3://bucket/b.gz"]
    with Client(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ):
        on_dask = pymetrics.dask.evaluate(source, **OPTIONS)
    assert on_dask.rows == 2 * np.count_nonzero(TABLE["w"])
    assert on_dask.to_bytes() == pm.evaluate(source, **OPTIONS).to_bytes()


@pytest.mark.usefixtures("server")
def test_an_object_and_a_folder_of_one_name():
    assert pm.evaluate("s3://bucket/both/", **SCORES).rows == 1
    assert pm.evaluate("s3://bucket/both", **SCORES).rows == len(TABLE)


def test_parquet_fetches_only_the_needed_columns(server):
    assert pm.evaluate("s3://bucket/wide.parquet", label="y", scores="m.b").rows == len(TABLE)
    assert server.sent < 2000 * len(TABLE) / 10


def test_a_dropped_connection_is_retried_or_an_error(server):
    server.drops = 1
    assert pm.evaluate("s3://bucket/a.csv", **SCORES).rows == len(TABLE)
    assert server.drops == 0
    server.drops = 100
    with pytest.raises(OSError, match=r"s3://bucket/a\.csv: cannot be read from its store"):
        pm.evaluate("s3://bucket/a.csv", **SCORES)


def test_a_signed_url_is_saved_without_its_signature(server):
    report = pm.evaluate(f"{server.url}/bucket/a b.csv?token={KEY}", **SCORES)
    assert (report.rows, report.files) == (len(TABLE), (f"{server.url}/bucket/a b.csv",))


def test_no_message_holds_a_credential(server, capsys):
    server.denies = True
    signed = f"{server.url}/bucket/a.csv?X-Amz-Credential={KEY}"
    for url in [
        "s3://bucket/logs/*",
        "s3://bucket/a.csv",
        f"s3://{KEY}:{SECRET}@bucket/a.csv",
        signed,
    ]:
        with pytest.raises(OSError) as caught:
            pm.evaluate(url, **SCORES)
        assert main(["evaluate", url, "--label", "y", "--score", "b"]) == 1
        shown = capsys.readouterr().err + "".join(traceback.format_exception(caught.value))
        assert "bucket/" in shown
        assert KEY not in shown
        assert "secret+value" not in shown
