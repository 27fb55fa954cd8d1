"""A mock of the chat API on loopback."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def completion(content, finish_reason="stop", refusal=None):
    """A status, a body and headers."""
    message = {"role": "assistant", "content": content, "refusal": refusal}
    choice = {"index": 0, "message": message, "finish_reason": finish_reason}
    return 200, {"choices": [choice], "usage": {"prompt_tokens": 10, "completion_tokens": 3}}, {}


def stating(*triples):
    listed = [dict(zip(("subject", "relation", "object"), each, strict=False)) for each in triples]
    return completion(json.dumps({"triples": listed}))


def error(status, message="no", headers=None, code=None):
    return status, {"error": {"message": message, "code": code}}, headers or {}


def residences(text):
    found = re.findall(r"(\w+) lives in (\w+)", text)
    return stating(*[(person, "residence", place) for person, place in found])


class ChatServer(ThreadingHTTPServer):
    """`answer` is called with each request's text. `requests` holds paths, headers and bodies."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.answer = residences
        self.requests = []
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()

    @property
    def texts(self):
        return [body["messages"][-1]["content"] for _, _, body in self.requests]

    def handle_error(self, request, client_address):
        """A client that is killed leaves broken pipes."""

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.headers, request))
        status, body, headers = self.server.answer(request["messages"][-1]["content"])
        content = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        for name, value in ({"Content-Type": "application/json"} | headers).items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments):
        pass
