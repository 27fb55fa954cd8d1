import gzip
import hashlib
import logging
import os
import socket
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from triplekit.data import corpora, download
from triplekit.data.datasets import SPLITS, find_split
from triplekit.data.download import DownloadError, Remote

CONTENT = b"hello\n"
SHA256 = f"sha256:{hashlib.sha256(CONTENT).hexdigest()}"
GIT_BLOB = "git:ce013625030ba8dba906f756967f9e9ca394464a"  # From `git hash-object`.


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        status, headers, body = self.server.reply
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def server(monkeypatch, tmp_path):
    """Stands in for the host of the corpora, in every test here."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.reply = [], (200, {}, CONTENT)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setattr(corpora, "HOST", f"http://127.0.0.1:{server.server_port}")
        checksums = {"train": GIT_BLOB, "dev": SHA256, "test": SHA256}
        monkeypatch.setitem(
            corpora.CORPORA, "nyt", replace(corpora.CORPORA["nyt"], checksums=checksums)
        )
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("TRIPLEKIT_DATA", str(tmp_path))
        yield server
        server.shutdown()


@pytest.mark.parametrize("split", SPLITS)
def test_only_the_split_asked_for_is_fetched_and_only_once(server, tmp_path, caplog, capsys, split):
    with caplog.at_level(logging.INFO, "triplekit"):
        path = find_split("nyt", split)
    assert find_split("nyt", split) == path == tmp_path / "nyt" / f"{split}_triples.json"
    assert path.read_bytes() == CONTENT and list(path.parent.iterdir()) == [path]
    assert server.asked == [
        f"/ssnvxia/OneRel/cbad87432539e06510c1c894d7eee3af27e9eb10/data/NYT/{split}_triples.json"
    ]
    assert "New York Times copyright" in caplog.text
    printed = capsys.readouterr()
    assert "100%" in printed.err and not printed.out


def test_a_compressed_transfer_is_checked_by_its_content(server):
    server.reply = (200, {"Content-Encoding": "gzip"}, gzip.compress(CONTENT))
    assert find_split("nyt", "train").read_bytes() == CONTENT


@pytest.mark.parametrize("split", ["train", "test"])
@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ((200, {}, b"<html>Please log in</html>"), "checksum"),
        ((404, {}, b""), "404"),
        ((200, {"Content-Length": 99}, CONTENT), "connection failed"),
    ],
)
def test_a_bad_transfer_leaves_nothing(server, tmp_path, split, reply, cause):
    server.reply = reply
    with pytest.raises(DownloadError, match=cause):
        find_split("nyt", split)
    assert list(tmp_path.glob("nyt/*")) == []


def test_offline_the_message_says_which_files_to_put_where(tmp_path, monkeypatch):
    find_split("nyt", "test")
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        monkeypatch.setattr(corpora, "HOST", f"http://127.0.0.1:{refusing.getsockname()[1]}")
        with pytest.raises(DownloadError, match="connection failed") as caught:
            find_split("nyt", "train")
    for split in ("train", "dev"):
        assert (
            f"NYT/{split}_triples.json\n    as {tmp_path / 'nyt' / f'{split}_triples.json'}"
            in str(caught.value)
        )
    assert "test_triples.json" not in str(caught.value)


def test_a_silent_server_is_given_up_on(tmp_path, monkeypatch):
    monkeypatch.setattr(download, "SILENCE_SECONDS", 0.05)
    with (
        socket.create_server(("127.0.0.1", 0)) as silent,
        pytest.raises(DownloadError, match="Timeout"),
    ):
        download.download(
            Remote(f"http://127.0.0.1:{silent.getsockname()[1]}/", SHA256), tmp_path / "file"
        )


def test_a_read_only_folder_serves_what_it_has(server, tmp_path):
    path = find_split("nyt", "test")
    path.parent.chmod(0o555)
    if os.access(path.parent, os.W_OK):
        pytest.skip("this user can write anywhere")
    assert find_split("nyt", "test") == path
    with pytest.raises(DownloadError, match="cannot be written to.*TRIPLEKIT_DATA"):
        find_split("nyt", "dev")
    assert len(server.asked) == 1
