"""Takes a port, and answers on it from a thread.

That lets the caller load the model meanwhile.
"""

import errno
import ipaddress
import logging
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import uvicorn

from triplekit.errors import InputError
from triplekit.server.app import create_app
from triplekit.server.batching import Batcher

logger = logging.getLogger(__name__)

_GRACE_SECONDS = 30  # For requests in progress, once told to stop.


class Running(NamedTuple):
    url: str
    stopped: threading.Event


@contextmanager
def serving(batcher: Batcher, host: str, port: int) -> Iterator[Running]:
    """Serves for the length of a `with` block, answering 503 until the batcher is started.

    On leaving, finishes the requests taken and closes the batcher.

    Args:
        batcher: Extracts the triples for the requests.
        host: The address or name of this machine to listen on.
        port: The port to listen on, or 0 for any free one.
    """
    with _listen(host, port) as listener:
        address, port = listener.getsockname()[:2]
        is_local = ipaddress.ip_address(address).is_loopback
        if not is_local:
            logger.warning(
                "There is no password or encryption: whoever can reach %s can use the model.", host
            )
        config = uvicorn.Config(
            create_app(batcher, host if is_local else None),
            log_config=None,
            access_log=False,  # An address can hold a text.
            timeout_graceful_shutdown=_GRACE_SECONDS,
        )
        server, stopped = uvicorn.Server(config), threading.Event()

        def answer() -> None:
            try:
                server.run([listener])
            finally:
                stopped.set()

        threading.Thread(target=answer, name="http", daemon=True).start()
        try:
            yield Running(
                f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}", stopped
            )
        finally:
            server.should_exit = True
            stopped.wait()
            batcher.close()


def _listen(host: str, port: int) -> socket.socket:
    # To a socket it means every network, and it is what an unset shell variable gives.
    if not host:
        raise InputError("--host is empty. Give 127.0.0.1, or 0.0.0.0 for every network")
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except (OSError, TypeError) as error:  # The second is for a name that cannot be encoded.
        code = getattr(error, "errno", None)
        if code in (errno.EADDRINUSE, errno.EACCES):
            cause = "is in use" if code == errno.EADDRINUSE else "needs privileges"
            raise InputError(
                f"port {port} on {host} {cause}. Choose another with --port"
            ) from error
        raise InputError(
            f"--host {host} is not an address of this machine. "
            "Give one with no scheme or port, such as 127.0.0.1"
        ) from error
    # Connections inherit this.
    # asyncio does not set it on such a socket, and each reply would wait 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
