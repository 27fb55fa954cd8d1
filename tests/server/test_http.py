import json
import urllib.error
import urllib.request

import pytest

from tests.server.client import JSON, call, connect, extract, reply_of, send, wait_until


def test_records_come_in_order_and_an_incomplete_one_is_flagged(url):
    ann, tom = (
        {"text": name, "start": at, "end": at + 3, "type": "PER"}
        for name, at in (("Ann", 1), ("Tom", 13))
    )
    assert extract(url, "😀Ann married Tom", "", "crowded").json["records"] == [
        {
            "text": "😀Ann married Tom",
            "triples": [{"subject": ann, "relation": "spouse", "object": tom, "score": 0.9}],
        },
        {"text": "", "triples": []},
        {"text": "crowded", "triples": [], "incomplete": True},
    ]
    assert extract(url).json == {"records": []}


def test_nothing_is_ready_before_the_model(loading_url, batcher, extractor):
    for reply in (
        call(loading_url, "/health"),
        call(loading_url, "/relations"),
        extract(loading_url, "a"),
    ):
        assert (reply.status, reply.headers["Retry-After"]) == (503, "1")
    batcher.start(extractor)
    assert call(loading_url, "/health").status == 200
    assert call(loading_url, "/relations").json == {"relations": extractor.relations}


def test_a_record_has_the_entities_that_are_in_no_triple(url):
    (record,) = extract(url, "Rain in Rome").json["records"]
    assert record["entities"] == [{"text": "Rome", "start": 8, "end": 12, "type": "LOC"}]


def test_openapi_describes_the_routes_and_no_page_needs_another_site(url):
    described = call(url, "/openapi.json").json
    assert set(described["paths"]) == {"/extract", "/health", "/relations"}
    assert set(described["components"]["schemas"]["Entity"]["properties"]) == {
        "text",
        "start",
        "end",
        "type",
        "id",
    }
    assert [call(url, path).status for path in ("/docs", "/redoc")] == [404, 404]


def test_a_mistaken_body_is_explained(url):
    for body, status, cause in [
        (b"", 422, "body: Field required"),
        (b'{"texts": [', 400, "not JSON at character 11"),
        (b'{"texts": ["caf\xe9"]}', 400, "parsing the body"),
        (b"[" * 100_000, 400, "parsing the body"),
        (b'["a"]', 422, '{"texts": ['),
        (b'{"text": "a"}', 422, "body.texts: Field required"),
        (b'{"texts": "a"}', 422, "valid list"),
        (b'{"texts": ["a", NaN]}', 422, "body.texts.1: Input should be a valid string"),
        (b'{"texts": [], "threshold": 1}', 422, "body.threshold: Extra"),
        (b'{"texts": [], "\\ud800": 1}', 422, '{"texts": ['),
        (b'{"texts": ["a", "\\ud800"]}', 422, "Text 2 has half"),
        (b'{"texts": ["crash"]}', 500, "KeyError"),
    ]:
        reply = call(url, "/extract", body)
        assert reply.status == status and cause in reply.json["detail"], (body[:40], reply)
    assert (
        call(url, "/extract", '{"texts": ["é"]}'.encode("utf-8-sig")).json["records"][0]["text"]
        == "é"
    )


def test_the_limits_are_exact(url, batcher):
    body = b'{"texts": []}'.ljust(batcher.limits.max_bytes)
    assert [call(url, "/extract", body + more).status for more in (b"", b" ")] == [200, 413]
    assert [call(url, "/extract", iter([body, more])).status for more in (b"", b" ")] == [200, 413]
    assert extract(url, *"abcde").status == 200
    reply = extract(url, *"abcdef")
    assert reply.status == 413 and "--max-texts" in reply.json["detail"]


@pytest.mark.parametrize(
    ("header", "start"),
    [
        (("Content-Length", "9000000000"), b""),
        (("Transfer-Encoding", "chunked"), b"fffffff\r\n" + b" " * 200_001),
    ],
    ids=["declared", "chunked"],
)
def test_a_large_body_is_refused_before_it_ends(url, header, start):
    connection = connect(url)
    connection.putrequest("POST", "/extract")
    connection.putheader("Content-Type", "application/json")
    connection.putheader(*header)
    connection.endheaders(start)
    reply = reply_of(connection)
    assert reply.status == 413 and "--max-bytes" in reply.json["detail"]


def test_a_client_that_sends_everything_first_still_gets_the_refusal(url):
    request = urllib.request.Request(f"{url}/extract", b" " * 20_000_000, JSON)
    with pytest.raises(urllib.error.HTTPError, match="413"):
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request)


def test_a_full_queue_sheds_load_until_a_client_hangs_up(url, batcher, extractor):
    extractor.gate.clear()
    first = send(url, "first")
    assert extractor.entered.wait(30)
    leaving, *staying = (send(url, text) for text in "abcd")
    wait_until(lambda: len(batcher._waiting) == 4)
    refused = extract(url, "e")
    assert (refused.status, refused.headers["Retry-After"]) == (503, "1")
    assert call(url, "/health").status == 200
    leaving.close()
    wait_until(lambda: any(job.future.cancelled() for job in batcher._waiting))
    extractor.gate.set()
    assert [reply_of(one).json["records"][0]["text"] for one in (first, *staying)] == [
        "first",
        "b",
        "c",
        "d",
    ]
    assert sorted(extractor.batches[1]) == ["b", "c", "d"]


def test_only_local_names_are_answered(url):
    statuses = dict.fromkeys(("localhost:1", "LOCALHOST", "127.0.0.1", "[::1]:80"), 200)
    statuses |= dict.fromkeys(
        ("site.example", "localhost.site.example", "127.0.0.1.site.example"), 403
    )
    assert {
        host: call(url, "/health", headers={"Host": host}).status for host in statuses
    } == statuses


def test_what_another_page_may_send_never_reaches_the_model(url, extractor):
    for kind in (
        None,
        "text/plain",
        "text/plain; application/json",
        "application/x-www-form-urlencoded",
    ):
        headers = {"Content-Type": kind} if kind else {}
        assert call(url, "/extract", json.dumps({"texts": ["a"]}), headers).status == 415
    asking = {"Origin": "http://site.example", "Access-Control-Request-Method": "POST"}
    assert (
        "Access-Control-Allow-Origin"
        not in call(url, "/extract", headers=asking, method="OPTIONS").headers
    )
    assert not extractor.batches
