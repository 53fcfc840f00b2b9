"""Downloads, from a server on loopback that stands in for every host."""

import gzip
import hashlib
import os
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from mlbench.data import DataUnavailable, catalogue, load
from mlbench.data.catalogue import Entry, Remote
from tests.data.samples import ARFF, assert_holds, refusal, xml, zipped

CONTENT = ARFF.encode()
ARCHIVE = zipped({"Other.arff": ARFF.replace(": -C -2", ""), "Other.xml": xml("p", "q")})
CUT_OFF = object()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        replies = self.server.replies.get(self.path, [404])
        reply = replies.pop(0) if len(replies) > 1 else replies[0]
        if isinstance(reply, int):
            self.send_error(reply)
            return
        self.send_response(200)
        self.send_header("Content-Length", str(len(CONTENT if reply is CUT_OFF else reply)))
        self.end_headers()
        self.wfile.write(CONTENT[:20] if reply is CUT_OFF else reply)

    def log_message(self, *_):
        pass


@pytest.fixture
def host(tmp_path, monkeypatch):
    """A server with a catalogue of its own. `replies` lists what each path answers in turn."""
    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.url, server.cache = f"http://127.0.0.1:{server.server_port}", tmp_path / "cache"
    server.requests, server.replies = [], {"/tiny.arff": [CONTENT], "/Full/Other_Mulan.zip": [ARCHIVE]}
    remote = Remote("tiny.arff", f"{server.url}/tiny.arff", hashlib.sha256(CONTENT).hexdigest())
    mediamill = catalogue.find("mediamill")
    whole = replace(mediamill.files["full"], url=f"{server.url}/tiny.arff")
    server.entries = {
        "tiny": Entry("tiny", {"full": remote}, rows=4, features=3, labels=2),
        "mediamill": replace(mediamill, files={"full": whole}, label_columns="-2"),
    }
    monkeypatch.setattr(catalogue, "entries", lambda: server.entries)
    monkeypatch.setattr(catalogue, "KDIS", server.url)
    monkeypatch.setattr("pooch.core.time.sleep", lambda seconds: None)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("MLBENCH_CACHE", str(server.cache))
    monkeypatch.delenv("MLBENCH_DATA")
    monkeypatch.delenv("MLBENCH_OFFLINE")
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def files_in(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def test_a_cached_file_needs_no_network(host):
    assert_holds(load("tiny"))
    assert_holds(load("tiny"))
    assert host.requests == ["/tiny.arff"]


def test_failed_attempts_are_repeated(host):
    host.replies["/tiny.arff"] = [503, CUT_OFF, CONTENT]
    assert_holds(load("tiny"))
    assert len(host.requests) == 3


@pytest.mark.parametrize(
    ("reply", "cause"), [(404, "HTTP 404"), (CUT_OFF, "failed"), (b"<html>", "other than the expected")]
)
def test_failure_leaves_nothing_and_says_what_to_do(host, saved, reply, cause):
    host.replies["/tiny.arff"] = [reply]
    with pytest.raises(DataUnavailable, match=cause) as caught:
        load("tiny")
    assert f"{host.url}/tiny.arff" in str(caught.value)
    assert str(host.cache / "tiny" / "tiny.arff") in str(caught.value)
    assert not files_in(host.cache)
    saved("cache/tiny/tiny.arff", CONTENT)
    assert_holds(load("tiny"))


def test_host_down(host):
    host.shutdown()
    host.server_close()
    assert "the download failed (ConnectionError)" in refusal("tiny")


def test_offline(host, monkeypatch):
    monkeypatch.setenv("MLBENCH_OFFLINE", "1")
    with pytest.raises(DataUnavailable, match="MLBENCH_OFFLINE"):
        load("tiny")
    assert not host.requests


def test_data_folder_comes_before_the_cache_and_is_checked(host, saved, tmp_path, monkeypatch):
    monkeypatch.setenv("MLBENCH_DATA", str(tmp_path / "data"))
    saved("cache/tiny/tiny.arff", "damaged")
    saved("data/tiny/tiny.arff.gz", gzip.compress(CONTENT))
    assert_holds(load("tiny"))
    saved("data/tiny/tiny.arff.gz", gzip.compress(CONTENT + b"0,0,0,0,0"))
    assert "SHA-256 differs" in refusal("tiny")
    assert not host.requests


def test_kdis_name(host):
    assert_holds(load("kdis:Other"))
    assert "HTTP 404" in refusal("kdis:Absent")
    assert "not a KDIS name" in refusal("kdis:../Other")


def test_error_page_in_place_of_an_archive_is_not_kept(host):
    host.replies["/Full/Other_Mulan.zip"] = [b"<html>"]
    assert "other than the expected" in refusal("kdis:Other")
    assert not files_in(host.cache)


def test_mediamill_is_checked_by_its_hash_or_if_the_archive_is_there_by_its_shape(host):
    assert "other than the expected" in refusal("mediamill")
    (host.cache / "mediamill" / "Mediamill_Mulan.zip").write_bytes(ARCHIVE)
    with pytest.raises(DataUnavailable, match=r"\(4, 3, 2\), but those of mediamill are \(43907, 120, 101\)"):
        load("mediamill")
    host.entries["mediamill"] = replace(host.entries["mediamill"], rows=4, features=3, labels=2, split=[3, 1])
    assert [list(part) for part in load("mediamill").given_split] == [[0, 1, 2], [3]]


def test_fetch_makes_a_folder_for_a_closed_machine(host, cli, tmp_path, monkeypatch):
    result = cli("datasets", "fetch", "kdis:Other", "--all", "--to", "carried", status=2)
    assert "tiny: ready" in result.stdout
    assert "mediamill is not on this machine" in result.stderr
    monkeypatch.setenv("MLBENCH_OFFLINE", "1")
    monkeypatch.setenv("MLBENCH_CACHE", str(tmp_path / "empty"))
    monkeypatch.setenv("MLBENCH_DATA", "carried")
    assert_holds(load("tiny"))
    assert_holds(load("kdis:Other"))


@pytest.mark.skipif(os.name == "nt", reason="Windows has no umask")
def test_others_can_read_a_download(host):
    before = os.umask(0o022)
    try:
        load("tiny")
    finally:
        os.umask(before)
    assert (host.cache / "tiny" / "tiny.arff").stat().st_mode & 0o777 == 0o644
