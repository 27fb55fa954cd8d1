import pytest

from tests.server.stand_in import StandIn
from triplekit.server.batching import Batcher
from triplekit.server.limits import Limits


@pytest.fixture
def extractor():
    return StandIn()


@pytest.fixture
def batcher(extractor):
    batcher = Batcher(
        Limits(max_bytes=200_000, max_texts=5, max_queue=4), threshold=0.25, workers=1
    )
    yield batcher
    extractor.gate.set()
    batcher.close()


@pytest.fixture
def loading_url(batcher):
    pytest.importorskip("fastapi")
    from triplekit.server.listening import serving

    with serving(batcher, "127.0.0.1", 0) as server:
        yield server.url


@pytest.fixture
def url(loading_url, batcher, extractor):
    batcher.start(extractor)
    yield loading_url
    extractor.gate.set()
