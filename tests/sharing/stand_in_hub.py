"""As much of the hub's HTTP interface as its client needs to upload and download a folder."""

import base64
import hashlib
import json
import re
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

REPOSITORY = "ann/relations"


class Hub(ThreadingHTTPServer):
    """One repository, on loopback."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.endpoint = f"http://127.0.0.1:{self.server_port}"
        self.commits = {}
        self.branches = {}
        self.requests = []
        self.downloads = []

    def commit(self, files, branch="main"):
        commit = hashlib.sha1(str(len(self.commits)).encode()).hexdigest()
        self.commits[commit] = files
        self.branches[branch] = commit
        return commit


class Handler(BaseHTTPRequestHandler):
    def answer(self, body, status=200, headers=()):
        if not isinstance(body, bytes):
            body = json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **dict(headers)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def do_GET(self):
        hub = self.server
        path = unquote(urlsplit(self.path).path)
        hub.requests.append(path)
        pattern = rf"(?:/api/models)?/{REPOSITORY}/(revision|tree|resolve)/([^/]+)/?(.*)"
        if not (match := re.fullmatch(pattern, path)):
            return self.answer({}, 404, {"X-Error-Code": "RepoNotFound"})
        action, revision, name = match.groups()
        commit = hub.branches.get(revision, revision)
        if commit not in hub.commits:
            return self.answer({}, 404, {"X-Error-Code": "RevisionNotFound"})
        files = hub.commits[commit]
        digests = {name: hashlib.sha1(content).hexdigest() for name, content in files.items()}
        if action == "revision":
            return self.answer({"id": REPOSITORY, "sha": commit})
        if action == "tree":
            return self.answer(
                [
                    {"type": "file", "path": name, "size": len(files[name]), "oid": digests[name]}
                    for name in files
                ]
            )
        if self.command == "GET":
            hub.downloads.append(name)
        return self.answer(files[name], headers={"ETag": digests[name], "X-Repo-Commit": commit})

    do_HEAD = do_GET

    def do_POST(self):
        hub = self.server
        body = self.rfile.read(int(self.headers["Content-Length"]))
        url = f"{hub.endpoint}/{REPOSITORY}"
        if "/preupload/" in self.path:
            plain = {"uploadMode": "regular", "shouldIgnore": False}
            return self.answer({"files": [file | plain for file in json.loads(body)["files"]]})
        if "/commit/" in self.path:
            lines = [json.loads(line) for line in body.splitlines()]
            files = [line["value"] for line in lines if line["key"] == "file"]
            commit = hub.commit({file["path"]: base64.b64decode(file["content"]) for file in files})
            return self.answer({"commitUrl": f"{url}/commit/{commit}", "commitOid": commit})
        return self.answer({"url": url})  # To create the repository, or to check its card.

    def log_message(self, *_):
        pass
