"""The routes, and the replies to whatever goes wrong in them."""

import asyncio
from typing import Any

from fastapi import FastAPI, HTTPException, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse

import triplekit
from triplekit.drawing.extraction import show_extraction
from triplekit.drawing.pages import serve_page
from triplekit.errors import InputError, TriplekitError
from triplekit.inference.extractor import Checked
from triplekit.server import schemas
from triplekit.server.batching import Batcher, Results, Unavailable
from triplekit.server.guards import Guard

_PROBLEMS = {
    400: "The body cannot be read as JSON.",
    413: "The request has too many bytes or texts.",
    415: "The Content-Type is not application/json.",
    422: "The body is not a list of texts, or a text cannot be used.",
    500: "The model failed on this request.",
    503: "The model is loading or the queue is full. Retry-After gives the seconds to wait.",
}


def create_app(batcher: Batcher, local_name: str | None) -> FastAPI:
    """`local_name` is as for `Guard`."""
    # FastAPI's own documentation pages load their scripts from another site.
    app = FastAPI(title="triplekit", version=triplekit.__version__, docs_url=None, redoc_url=None)
    app.add_middleware(Guard, max_bytes=batcher.limits.max_bytes, local_name=local_name)
    app.exception_handler(TriplekitError)(_explain_error)
    app.exception_handler(RequestValidationError)(_explain_body)
    page = serve_page()

    @app.post("/extract", response_model=schemas.Records, responses=_documented(*_PROBLEMS))
    async def extract(body: schemas.Texts, request: Request) -> JSONResponse:
        """One record for each text, in order."""
        results = await _results(batcher, body.texts, request)
        return JSONResponse({"records": [_record(result) for result in results]})

    @app.get("/health", responses=_documented(503))
    async def health() -> schemas.Health:
        """Answers 200 once the model is loaded and compiled."""
        batcher.ready_extractor()
        return schemas.Health(status="ready")

    @app.get("/relations", responses=_documented(503))
    async def relations() -> schemas.Relations:
        """The relations that the model can find."""
        return schemas.Relations(relations=batcher.ready_extractor().relations)

    @app.get("/", include_in_schema=False)
    async def show_page() -> HTMLResponse:
        return HTMLResponse(page.html, headers={"Content-Security-Policy": page.policy})

    @app.post("/view", include_in_schema=False)
    async def view(body: schemas.Texts, request: Request) -> JSONResponse:
        results = await _results(batcher, body.texts, request)
        # Rendering a long text would hold up the other requests.
        return await asyncio.to_thread(_views, results)

    return app


def _record(result: Checked) -> dict[str, Any]:
    triples, is_complete = result
    record = triples.to_record().to_json()
    if not is_complete:
        record["incomplete"] = True
    return record


def _views(results: Results) -> JSONResponse:
    views = [
        show_extraction(triples.to_record()) | {"incomplete": not is_complete}
        for triples, is_complete in results
    ]
    return JSONResponse({"views": views})


async def _results(batcher: Batcher, texts: list[str], request: Request) -> Results:
    if len(texts) > (limit := batcher.limits.max_texts):
        raise HTTPException(
            413,
            f"{len(texts):,} texts are over the limit of {limit:,}. "
            "Split them, or raise --max-texts.",
        )
    answer = asyncio.wrap_future(batcher.submit(texts))
    # The body has been read, so no other message can come.
    hang_up = asyncio.ensure_future(request.receive())
    try:
        await asyncio.wait((answer, hang_up), return_when=asyncio.FIRST_COMPLETED)
        if not answer.done():
            raise HTTPException(499, "The client hung up.")
        return answer.result()
    finally:
        answer.cancel()
        hang_up.cancel()


def _documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    return {
        status: {"model": schemas.Problem, "description": _PROBLEMS[status]} for status in statuses
    }


async def _explain_error(request: Request, error: TriplekitError) -> JSONResponse:
    if isinstance(error, Unavailable):
        return JSONResponse({"detail": str(error)}, 503, headers={"Retry-After": "1"})
    return JSONResponse({"detail": str(error)}, 422 if isinstance(error, InputError) else 500)


async def _explain_body(request: Request, error: RequestValidationError) -> JSONResponse:
    """FastAPI's own reply quotes the input, which can be huge, or impossible to encode."""
    first = error.errors()[0]
    if first["type"] == "json_invalid":
        status, cause = (
            400,
            f"The body is not JSON at character {first['loc'][-1]}: {first['ctx']['error']}",
        )
    else:
        status, cause = 422, f"{'.'.join(map(str, first['loc']))[:100]}: {first['msg']}"
    return JSONResponse({"detail": f'{cause}. Send {{"texts": ["Ann lives in Rome."]}}.'}, status)
