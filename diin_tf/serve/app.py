"""The routes."""

import asyncio
import os
from collections.abc import Awaitable, Callable
from dataclasses import replace
from pathlib import Path

from fastapi import FastAPI, Request, Response, Security
from fastapi.responses import HTMLResponse, JSONResponse
from fastapi.security import HTTPBearer
from pydantic_core import to_json
from starlette.requests import ClientDisconnect
from starlette.routing import Route

from diin_tf.checking.report import drawing
from diin_tf.checking.verdicts import ENTAILMENT
from diin_tf.errors import UserError
from diin_tf.inference.predictor import Predictor
from diin_tf.serve import jobs, limits, schemas
from diin_tf.serve.access import Gate, has_key
from diin_tf.serve.bodies import BodyReader, JsonRoute
from diin_tf.serve.lanes import Scheduler
from diin_tf.serve.metrics import Measuring, Metrics

_REFUSALS = {
    401: "The server has a key, and the request lacks it.",
    403: "The server is on loopback, and the Host or the Origin is foreign.",
    408: "The body came too slowly.",
    413: "The request is past a limit.",
    422: "The request is malformed, or this model cannot answer it.",
    503: "The queue is full. Retry-After says when to try again.",
}


def create_app(
    model: Predictor, version: str, key: str | None = None, on_loopback: bool = True
) -> FastAPI:
    app = FastAPI(
        title="diin serve",
        version=version,
        docs_url=None,  # these two pages load their scripts from elsewhere
        redoc_url=None,
        telemetry={"logs": False},  # they would quote requests
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.bodies = BodyReader()
    name = Path(model.name).name if os.path.isdir(model.name) else model.name  # no local path
    metrics = Metrics()
    _add_model_routes(app, Scheduler(replace(model, name=name)), metrics, key is not None)
    html, headers = _page(can_check=ENTAILMENT in model.labels, needs_key=key is not None)

    @app.get("/health", response_model_exclude_none=True)
    async def health(request: Request) -> schemas.Health:
        """Answers once the model is ready, also while the queue is full."""
        if not has_key(request.scope, key):
            return schemas.Health(version=version)
        return schemas.Health(version=version, model=name, labels=list(model.labels))

    @app.get("/metrics", include_in_schema=False)
    async def prometheus() -> Response:
        return metrics.response()

    @app.get("/", include_in_schema=False)
    async def home() -> Response:
        return HTMLResponse(html, headers=headers)

    @app.exception_handler(UserError)
    async def refuse(_: Request, error: UserError) -> Response:
        return JSONResponse({"detail": str(error)}, 422)

    @app.exception_handler(ClientDisconnect)
    async def answer_nobody(_: Request, error: ClientDisconnect) -> Response:
        return Response(status_code=400)

    app.add_middleware(Gate, key=key, on_loopback=on_loopback)
    paths = {route.path for route in app.routes if isinstance(route, Route)}
    app.add_middleware(Measuring, metrics=metrics, paths=paths)  # outermost, so refusals count
    return app


def _add_model_routes(
    app: FastAPI, scheduler: Scheduler, metrics: Metrics, has_a_key: bool
) -> None:
    async def predict(body: schemas.PredictRequest, request: Request) -> Response:
        """The label and the probabilities of each pair."""
        return _json({"results": await scheduler.results(jobs.predicting(body), request)})

    async def check(body: schemas.CheckRequest, request: Request) -> Response:
        """Each claim of a text, with its verdict and its evidence. Positions count code points."""
        (result,) = await scheduler.results(jobs.checking(body), request)
        metrics.count(result)
        if body.format == "html":  # a long text takes long to draw
            return HTMLResponse(await asyncio.to_thread(drawing.fragment, result))
        return _json(result.to_dict())

    async def classify(body: schemas.ClassifyRequest, request: Request) -> Response:
        """The likeliest of your labels for each text."""
        return _json({"results": await scheduler.results(jobs.classifying(body), request)})

    refusals: dict[int | str, dict[str, object]] = {
        status: {"model": schemas.Refusal, "description": text}
        for status, text in _REFUSALS.items()
    }

    def add(endpoint: Callable[..., Awaitable[Response]], answer: type, **success: object) -> None:
        # On the app itself: an included router would match each request twice.
        app.router.add_api_route(
            f"/v1/{endpoint.__name__}",
            endpoint,
            methods=["POST"],
            route_class_override=JsonRoute,
            response_model=answer,
            responses={200: success, **refusals},
            dependencies=[Security(HTTPBearer())] if has_a_key else [],  # only for the schema
        )

    add(predict, schemas.PredictAnswer)
    add(check, schemas.CheckAnswer, content={"text/html": {}})
    add(classify, schemas.ClassifyAnswer)


def _page(can_check: bool, needs_key: bool) -> tuple[str, dict[str, str]]:
    """Its HTML and its headers. It may load nothing, and call only its own server."""
    style = drawing.page_style() + drawing.asset("page.css", __package__)
    script = drawing.asset("frame.js") + drawing.asset("page.js", __package__)
    template = drawing.templates().from_string(str(drawing.asset("page.html", __package__)))
    html = template.render(
        can_check=can_check,
        needs_key=needs_key,
        most_document_bytes=limits.MOST_DOCUMENT_BYTES,
        style=style,
        script=script,
    )
    policy = f"{drawing.policy(style, script)}; connect-src 'self'; frame-ancestors 'none'"
    return html, {"Content-Security-Policy": policy, "Cache-Control": "no-cache"}


def _json(content: object) -> Response:
    return Response(to_json(content, inf_nan_mode="null"), media_type="application/json")
