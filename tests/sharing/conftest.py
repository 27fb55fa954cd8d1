import sys
import threading

import pytest

from tests.outputs import stand_in_trainer
from tests.sharing.stand_in_hub import Hub


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """Points the hub's client at the stand-in, with an empty cache, no token and no telemetry."""
    hub = Hub()
    threading.Thread(target=hub.serve_forever, args=[0.01], daemon=True).start()
    settings = {
        "ENDPOINT": hub.endpoint,
        "HUGGINGFACE_CO_URL_TEMPLATE": hub.endpoint + "/{repo_id}/resolve/{revision}/{filename}",
        "HF_HOME": str(tmp_path / "hub"),
        "HF_HUB_CACHE": str(tmp_path / "hub" / "cache"),
        "HF_TOKEN_PATH": str(tmp_path / "hub" / "token"),
        "HF_HUB_DISABLE_IMPLICIT_TOKEN": True,
        "HF_HUB_DISABLE_TELEMETRY": True,
        "HF_HUB_DISABLE_XET": True,
        "HF_HUB_OFFLINE": False,
    }
    for name, value in settings.items():
        monkeypatch.setattr(f"huggingface_hub.constants.{name}", value)
    yield hub
    hub.shutdown()
    hub.server_close()


@pytest.fixture
def without_fitting(tmp_path, monkeypatch):
    """`train` plans and writes a run in the current folder, and trains no network."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "triplekit.training.trainer", stand_in_trainer)
    monkeypatch.setattr("triplekit.training.job.start_tensorflow", lambda *_, **__: None)
