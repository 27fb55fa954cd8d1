"""One request to an OpenAI-compatible chat API, and what can go wrong with it."""

import itertools
import random
import ssl
import threading
from typing import Any, NamedTuple

import httpx2
import openai

from triplekit.errors import TriplekitError
from triplekit.labelling.endpoint import KEY_VARIABLE, Endpoint

_TIMEOUT = httpx2.Timeout(600, connect=10)
_FIRST_DELAY = 0.5  # In seconds. It doubles with each try.
_LONGEST_DELAY = 60
_LONGEST_REQUESTED_DELAY = 300
_RATE_LIMIT_TRIES = 10  # Their delays outlast a limit that is counted by the minute.
_SERVER_ERROR_TRIES = 6
_CONNECTION_TRIES = 4
_MESSAGE_CHARACTERS = 300


class Reply(NamedTuple):
    """An answer that has been paid for. `problem` says why its content cannot be used."""

    content: str
    problem: str | None
    tokens_in: int
    tokens_out: int


class RequestFailed(Exception):
    """This request got no reply, though others may."""


class ServiceUnusable(TriplekitError):
    """No request will get a reply until the user mends something."""


class Chat:
    """A client that several threads can share.

    Args:
        endpoint: The only address that it speaks to.
    """

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._stopping = threading.Event()
        transport = httpx2.Client(
            follow_redirects=False,
            trust_env=False,  # No proxy, and no password from .netrc.
            verify=ssl.create_default_context(),  # It still honours SSL_CERT_FILE.
            limits=httpx2.Limits(max_connections=None),
            event_hooks={"request": [self._set_headers]},
        )
        # The library's own retries cannot be interrupted, and would repeat a request that has
        # timed out, which may have been paid for.
        self._client = openai.OpenAI(
            base_url=endpoint.url,
            api_key="set with the other headers",
            http_client=transport,
            timeout=_TIMEOUT,
            max_retries=0,
        )

    def ask(self, request: dict[str, Any], options: dict[str, Any]) -> Reply:
        """Sends a request, and backs off while the server is busy.

        Args:
            request: The model, the messages and the response format.
            options: The user's further fields.
        """
        for tries in itertools.count(1):
            try:
                completion = self._client.chat.completions.create(**request, extra_body=options)
                break
            except openai.APIError as error:
                if tries >= _most_tries(error) or self._stopping.wait(_delay(error, tries)):
                    raise self._explained(error) from None
            except ValueError:
                raise RequestFailed("the server's answer is not valid JSON") from None
        return self._read(completion)

    def stop_retrying(self) -> None:
        self._stopping.set()

    def close(self) -> None:
        self._client.close()

    def _set_headers(self, request: httpx2.Request) -> None:
        """Replaces them all, since the library adds those of OpenAI accounts in the environment."""
        request.headers.clear()
        request.headers["Host"] = request.url.netloc.decode()
        request.headers["User-Agent"] = "triplekit"
        request.headers["Accept"] = "application/json"
        request.headers["Content-Type"] = "application/json"
        request.headers["Content-Length"] = str(len(request.content))
        if self._endpoint.key:
            request.headers["Authorization"] = f"Bearer {self._endpoint.key}"

    def _read(self, completion: object) -> Reply:
        # The library checks no answer, and hands over a web page as a string.
        body = completion
        if isinstance(completion, openai.BaseModel):
            body = completion.to_dict(warnings=False)
        match body:
            case {"choices": [{"message": dict(message)} as choice, *_], **rest}:
                content = message.get("content")
                return Reply(
                    content if isinstance(content, str) else "",
                    self._problem(choice.get("finish_reason"), message.get("refusal")),
                    _token_count(rest.get("usage"), "prompt_tokens"),
                    _token_count(rest.get("usage"), "completion_tokens"),
                )
        raise RequestFailed(f"the server's answer is not a chat reply: {self._quoted(body)}")

    def _problem(self, finish_reason: object, refusal: object) -> str | None:
        if refusal:
            return f"the model refused: {self._quoted(refusal)}"
        if finish_reason == "content_filter":
            return "the service's content filter stopped the reply"
        if finish_reason == "length":
            return "the reply was cut off. Raise the server's context size or its token limit"
        return None

    def _explained(self, error: openai.APIError) -> Exception:
        url = self._endpoint.url
        if _has_timed_out(error):
            return RequestFailed(f"there was no reply in {_TIMEOUT.read} seconds")
        if not isinstance(error, openai.APIStatusError):
            cause = self._quoted(error.__cause__ or error)
            return ServiceUnusable(f"{url} cannot be reached: {cause}. Check --llm-url")
        status = error.status_code
        message = error.body.get("message") if isinstance(error.body, dict) else None
        answer = f"answered {status} {self._quoted(message or error.body or '')}".rstrip()
        if status < 400:
            fix = "Redirects are not followed, so give the final address as --llm-url"
        elif status in (401, 403):
            fix = f"Put its key in {KEY_VARIABLE}, or name the variable with --llm-key-env"
        elif status in (404, 405):
            fix = "Check --llm, and --llm-url, which mostly ends in /v1"
        elif status in (402, 429):
            fix = "Check the account's quota, or lower --concurrency"
        else:
            return RequestFailed(f"the server {answer}")
        return ServiceUnusable(f"{url} {answer}. {fix}")

    def _quoted(self, said: object) -> str:
        """The server's words, fit to be shown and saved."""
        words = self._endpoint.without_key(str(said))[:_MESSAGE_CHARACTERS]
        return repr(words) if words else ""


def _most_tries(error: openai.APIError) -> int:
    if isinstance(error, openai.RateLimitError) and error.code != "insufficient_quota":
        return _RATE_LIMIT_TRIES
    if isinstance(error, openai.InternalServerError):
        return _SERVER_ERROR_TRIES
    if isinstance(error, openai.APIConnectionError) and not _has_timed_out(error):
        return _CONNECTION_TRIES
    return 1


def _has_timed_out(error: openai.APIError) -> bool:
    """Whether the request was sent, and the wait for its reply ran out."""
    return isinstance(error.__cause__, httpx2.ReadTimeout)


def _delay(error: openai.APIError, tries: int) -> float:
    """The seconds to wait. The jitter keeps the threads from coming back together."""
    delay = min(_FIRST_DELAY * 2 ** (tries - 1), _LONGEST_DELAY) * random.uniform(0.75, 1)
    if not isinstance(error, openai.APIStatusError):
        return delay
    try:
        requested = float(error.response.headers.get("Retry-After", 0))
    except ValueError:  # It may be a date.
        return delay
    return min(max(delay, requested), _LONGEST_REQUESTED_DELAY)


def _token_count(usage: object, key: str) -> int:
    count = usage.get(key) if isinstance(usage, dict) else None
    return count if isinstance(count, int) else 0
