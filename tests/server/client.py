import http.client
import json
import time
from typing import NamedTuple

JSON = {"Content-Type": "application/json"}


class Reply(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


def connect(url):
    return http.client.HTTPConnection(url.removeprefix("http://"), timeout=60)


def reply_of(connection):
    reply = connection.getresponse()
    result = Reply(reply.status, reply.headers, reply.read())
    connection.close()
    return result


def call(url, path, body=None, headers=JSON, method=None):
    connection = connect(url)
    connection.request(method or ("GET" if body is None else "POST"), path, body, headers)
    return reply_of(connection)


def send(url, *texts):
    """Posts without waiting for the reply."""
    connection = connect(url)
    connection.request("POST", "/extract", json.dumps({"texts": texts}), JSON)
    return connection


def extract(url, *texts):
    return reply_of(send(url, *texts))


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)
