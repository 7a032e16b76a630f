"""Files on a web server on this machine. fsspec needs aiohttp for them."""

import gzip
import io
import json
import os
import subprocess
import sys
import threading
import traceback
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import fsspec
import pytest

import pymetrics as pm
from pymetrics._io.stores import remote
from pymetrics._io.stores.finding import find_files
from pymetrics._io.stores.input_file import unchanged

ROWS = b"y,p\n" + b"1,0.75\n0,0.25\n" * 20_000
SCORES = {"label": "y", "scores": "p"}


class Handler(BaseHTTPRequestHandler):
    """Serves `server.files`, by their exact target, and compresses whenever the client allows."""

    def do_GET(self):
        self.rfile.read(int(self.headers["Content-Length"] or 0))
        status, body, headers = self.server.files.get(self.path, (404, b"", {}))
        self.server.seen = self.headers
        if self.server.compresses and "gzip" in self.headers.get("Accept-Encoding", ""):
            body, headers = gzip.compress(body), headers | {"Content-Encoding": "gzip"}
        if status == 200 and (span := self.headers["Range"]):
            first, last = span.removeprefix("bytes=").split("-")
            status, body = 206, body[int(first) : int(last or len(body)) + 1]
        self.send_response_only(status)
        for header in (headers | {"Content-Length": len(body)}).items():
            self.send_header(*header)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    do_HEAD = do_POST = do_GET


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.host = {}, f"127.0.0.1:{server.server_port}"
        server.compresses = True
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    ("written", "sent"),
    [
        ("/a.csv", "/a.csv"),
        ("/day%3D1/%7ea.csv?scope=a%2Fb&sig=x+y/", "/day%3D1/%7ea.csv?scope=a%2Fb&sig=x+y/"),
        ("/Köln 5%.csv", "/K%C3%B6ln%205%25.csv"),
        ("/moved", "/a%3D.csv?sig=a%2Fb"),
    ],
)
def test_a_url_keeps_its_escapes(server, written, sent):
    server.files = {sent: (200, ROWS, {}), "/moved": (302, b"", {"Location": sent})}
    assert pm.evaluate(f"http://{server.host}{written}", **SCORES).rows == 40_000


def test_configured_headers_are_sent(server, monkeypatch):
    monkeypatch.setitem(fsspec.config.conf, "http", {"headers": {"X-Team": "risk"}})
    server.files["/a.csv"] = 200, ROWS, {}
    assert pm.evaluate(f"http://{server.host}/a.csv", **SCORES).rows == 40_000
    assert server.seen["X-Team"] == "risk"


@pytest.mark.parametrize("chain", ["", "zip://a.csv::"])
@pytest.mark.parametrize("status", [401, 403, 404, 429, 503])
def test_only_404_is_a_missing_file(server, chain, status):
    server.files["/a"] = status, b"", {}
    with pytest.raises(OSError, match="no such file" if status == 404 else rf", {status}\)"):
        pm.evaluate(f"{chain}http://{server.host}/a", **SCORES)


@pytest.mark.parametrize(
    ("header", "changed"),
    [("ETag", 20_000), ("Last-Modified", 20_000), ("Other", 0), ("Other", -1)],
)
def test_a_file_that_is_replaced_by_one_of_its_size(server, header, changed):
    server.files["/a.csv"] = 200, ROWS, {header: "1"}
    found = find_files([f"http://{server.host}/a.csv"])
    lines = ROWS.splitlines(keepends=True)
    lines[changed] = lines[changed][-2::-1] + b"\n"
    with pytest.raises(ValueError, match="changed while it was read"), unchanged(found):
        server.files["/a.csv"] = 200, b"".join(lines), {header: "2"}


def test_a_chained_url_shows_no_credential(server):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as members:
        members.writestr("data/a.csv", ROWS)
    secret = "hunter2"
    server.files[f"/a.zip?sig={secret}%2F"] = 200, packed.getvalue(), {}
    archive = f"http://me:{secret}@{server.host}/a.zip?sig={secret}%2F"
    report = pm.from_bytes(pm.evaluate(f"zip://data/*::{archive}", **SCORES).to_bytes())
    assert report.rows == 40_000
    assert report.files == (f"zip://data/a.csv::http://{server.host}/a.zip",)
    for url in (f"zip://data::{archive}", f"zip://none::{archive}", f"tar://a::{archive}"):
        with pytest.raises((OSError, ValueError), match=r"a\.zip") as caught:
            pm.evaluate(url, label="y", scores="absent")
        assert secret not in "".join(traceback.format_exception(caught.value))


def rows_in_new_process(url, **variables):
    """Clients read their variables once."""
    kept = {k: v for k, v in os.environ.items() if "proxy" not in k.lower() and k[:3] != "HF_"}
    job = f"import pymetrics as pm; print(pm.evaluate({url!r}, **{SCORES}).rows)"
    return int(subprocess.check_output([sys.executable, "-c", job], env=kept | variables))


def test_a_proxy_is_used(server):
    url = f"http://{server.host}/a.csv"
    server.files[url] = 200, ROWS, {}  # only a proxy is asked for the whole URL
    assert rows_in_new_process(url, http_proxy=f"http://{server.host}") == 40_000


def test_the_client_of_google_storage_is_told_to_heed_proxies(monkeypatch):
    monkeypatch.setattr(fsspec.core, "url_to_fs", lambda url, **options: (options, url))
    monkeypatch.setattr(fsspec, "get_filesystem_class", lambda _: fsspec.AbstractFileSystem)
    assert remote.Remote.at("gs://b/a.csv").store == {"gs": {"session_kwargs": {"trust_env": True}}}


def test_a_file_on_the_hugging_face_hub(server, tmp_path):
    class Hub(dict):
        def get(self, target, _):
            absent = "EntryNotFound" if repository in target else "RepoNotFound"
            return super().get(target.partition("?")[0], (404, b"{}", {"X-Error-Code": absent}))

    server.compresses = False
    repository = "/datasets/team/scores"
    about = json.dumps({"id": "team/scores", "sha": "b" * 40}).encode()
    listed = json.dumps([{"type": "file", "path": "a.csv", "size": len(ROWS), "oid": "a" * 40}])
    bodies = {f"/api{repository}{end}": about for end in ("", "/revision/main")}
    bodies |= {f"/api{repository}/{end}/main": listed.encode() for end in ("tree", "paths-info")}
    bodies |= {f"{repository}/resolve/main/a.csv": ROWS}
    server.files = Hub({target: (200, body, {}) for target, body in bodies.items()})
    variables = {f"HF_HUB_DISABLE_{name}": "1" for name in ("IMPLICIT_TOKEN", "TELEMETRY", "XET")}
    variables |= {"HF_ENDPOINT": f"http://{server.host}", "HF_HOME": str(tmp_path)}
    for name in ("a.csv", "*.csv"):
        assert rows_in_new_process(f"hf:/{repository}/{name}", **variables) == 40_000
