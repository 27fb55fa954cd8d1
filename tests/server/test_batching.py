import pytest

from triplekit import InputError
from triplekit.server.batching import Batcher, ExtractionFailed, Unavailable
from triplekit.server.limits import Limits


@pytest.fixture(autouse=True)
def busy(batcher, extractor):
    """The worker is inside a first request until the gate opens."""
    extractor.gate.clear()
    batcher.start(extractor)
    batcher.submit(["first"])
    assert extractor.entered.wait(30)


def finish(batcher, extractor):
    extractor.gate.set()
    batcher.close()
    return extractor.batches[1:]


def subjects(future):
    return [[triple.subject.text for triple in triples] for triples, _ in future.result(0)]


def test_waiting_requests_share_a_batch_and_get_their_own_results(batcher, extractor):
    futures = [batcher.submit(texts) for texts in (["A married B", "no"], [], ["C married D"])]
    assert finish(batcher, extractor) == [["A married B", "no", "C married D"]]
    assert [subjects(future) for future in futures] == [[["A"], []], [], [["C"]]]
    assert extractor.thresholds == [0.25, 0.25]


def test_a_bad_request_fails_alone_and_stays_out_of_the_log(batcher, extractor, caplog):
    requests = (["A married B"], ["fine", "\ud800"], ["secret crash"], ["C married D"])
    before, invalid, crashing, after = map(batcher.submit, requests)
    finish(batcher, extractor)
    assert (subjects(before), subjects(after)) == ([["A"]], [["C"]])
    with pytest.raises(InputError, match="Text 2 "):
        invalid.result(0)
    with pytest.raises(ExtractionFailed, match="KeyError"):
        crashing.result(0)
    assert "KeyError" in caplog.text and "secret" not in caplog.text


def test_small_requests_do_not_wait_for_a_large_one_behind_them(batcher, extractor):
    for text in ("a", "b", " " * 150_000, "c"):
        batcher.submit([text])
    assert [len(batch) for batch in finish(batcher, extractor)] == [2, 1, 1]


def test_a_cancelled_request_frees_its_place_and_is_not_run(batcher, extractor):
    futures = [batcher.submit([text]) for text in "abcd"]
    with pytest.raises(Unavailable, match="queue is full"):
        batcher.submit(["refused"])
    futures[0].cancel()
    batcher.submit(["e"])
    futures[1].cancel()
    assert finish(batcher, extractor) == [["c", "d", "e"]]


def test_large_requests_fill_the_queue_sooner(batcher):
    batcher.submit([" " * batcher.limits.max_queued_characters])
    with pytest.raises(Unavailable, match="queue is full"):
        batcher.submit(["a"])


def test_a_closed_batcher_refuses(batcher, extractor):
    finish(batcher, extractor)
    with pytest.raises(Unavailable, match="stopping"):
        batcher.submit(["a"])


def test_a_turn_takes_whole_batches_oldest_first(batcher, extractor):
    for letter in "abcd":
        batcher.submit([letter * 40])
    assert [[text[0] for text in batch] for batch in finish(batcher, extractor)] == [
        ["a", "b"],
        ["c", "d"],
    ]


def test_a_second_worker_answers_while_the_first_is_busy(extractor):
    class Stalling(type(extractor)):
        def extract_checked(self, texts, threshold=None):
            return (extractor if texts == ["slow"] else super()).extract_checked(texts)

    two = Batcher(Limits(), workers=2)
    two.start(Stalling())
    extractor.entered.clear()
    slow = two.submit(["slow"])
    assert extractor.entered.wait(30)
    assert two.submit(["A married B"]).result(30)
    assert not slow.done()
    extractor.gate.set()
    two.close()
