"""The routes. Their docstrings are the OpenAPI description."""

import asyncio
import inspect
from collections.abc import Coroutine
from importlib.metadata import version
from typing import Annotated, TypeVar

from fastapi import Depends, FastAPI, Header, Query, Request, Response, WebSocket
from fastapi.exceptions import RequestValidationError
from fastapi.requests import HTTPConnection
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from pydantic import AfterValidator

from headcue.client import Answer
from headcue.files.panoramas import panorama_folder
from headcue.gateway import queries, streams
from headcue.gateway.camera_routes import add_camera_routes
from headcue.gateway.command_routes import add_command_routes
from headcue.gateway.commands import Commands, explain
from headcue.gateway.guard import PAGE, STATIC
from headcue.gateway.hub import Hub
from headcue.gateway.messages import FaceEvent, Gap, HealthReport, InView, Past, RefusedError
from headcue.gateway.panorama_routes import add_panorama_routes
from headcue.gateway.pictures import Pictures
from headcue.messages.attention import DEFAULT_MIN_PROBABILITY, AddresseeChange, Turn, Verdict
from headcue.messages.base import Record
from headcue.messages.gesture import Gesture, GestureEnded, GestureKind
from headcue.messages.pose import Poses

T = TypeVar("T")
MAX_WAIT_S = 300
PICTURE_WAIT_S = 5.0
MAX_STAMP = 1e11
"""In the year 5138 as seconds, and in 1973 as JavaScript's milliseconds."""
DESCRIPTION = """Nods, shakes and head pose for dialogue systems.

`/ws` is a WebSocket that takes the parameters of `/events`, sends the same JSON with `event_id`
added, and takes commands such as `{"topic": "robot.command", "action": "nod", "id": 1}`.
`/camera` is a WebSocket that takes a page's camera: see docs/cameras.md.
If the gateway has a token, send `Authorization: Bearer TOKEN` or add `token=TOKEN` to the query.
"""


def _in_seconds(stamp: float | None) -> float | None:
    if stamp and stamp > MAX_STAMP:
        raise ValueError("give UTC seconds, not milliseconds")
    return stamp


Topics = Annotated[
    str | None,
    Query(
        description="Topics or their beginnings, with commas between. By default `gesture,face`."
    ),
]
LastId = Annotated[str | None, Query(description="Resume after the event with this id.")]
Since = Annotated[
    float | None,
    Query(allow_inf_nan=False, description="UTC seconds."),
    AfterValidator(_in_seconds),
]


class Refusal(Record):
    detail: str
    """The cause and the remedy, in one line."""


def create_app(hub: Hub, commands: Commands, pictures: Pictures) -> FastAPI:
    app = FastAPI(
        title="headcue",
        version=version("headcue"),
        description=DESCRIPTION,
        docs_url=None,  # these pages load their scripts from the internet
        redoc_url=None,
        dependencies=[Depends(_check_names)],
        responses={"4XX": {"model": Refusal}, "5XX": {"model": Refusal}},
        generate_unique_id_function=lambda route: route.name,
    )
    app.add_exception_handler(RefusedError, _refuse)
    app.add_exception_handler(RequestValidationError, _refuse)
    _add_streams(app, hub, commands, pictures)
    _add_queries(app, hub)
    add_command_routes(app, commands)
    add_camera_routes(app, hub)
    add_panorama_routes(app, panorama_folder(hub.settings.panorama))

    app.add_route("/", lambda _: FileResponse(PAGE), include_in_schema=False)
    app.mount(STATIC.rstrip("/"), StaticFiles(directory=PAGE.parent))
    return app


async def _check_names(request: HTTPConnection) -> None:
    """`timeout` for `timeout_s` must not pass unnoticed. `_` is the usual way past a cache."""
    known = {"token", "_", *inspect.signature(request.scope["endpoint"]).parameters}
    for name in sorted(request.query_params.keys() - known):
        raise RefusedError(422, f"There is no parameter {name[:60]} here. See /openapi.json.")


async def _refuse(_: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError) and isinstance(error.body, bytes):
        error = RefusedError(415, "Send the body with `Content-Type: application/json`.")
    elif isinstance(error, RequestValidationError):
        error = RefusedError(422, explain(error.errors()))
    assert isinstance(error, RefusedError)
    return JSONResponse({"detail": error.detail}, error.status)


async def _while_connected(request: Request, work: Coroutine[None, None, T]) -> T:
    """The result of `work`, which is cancelled as soon as the client hangs up."""

    async def hang_up() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass

    working, watching = asyncio.create_task(work), asyncio.create_task(hang_up())
    try:
        await asyncio.wait([working, watching], return_when=asyncio.FIRST_COMPLETED)
        if not working.done():
            raise RefusedError(400, "The client hung up.")
        return working.result()
    finally:
        working.cancel()
        watching.cancel()


def _add_streams(app: FastAPI, hub: Hub, commands: Commands, pictures: Pictures) -> None:
    data = {
        "model": Gesture | GestureEnded | FaceEvent | Verdict | AddresseeChange | Turn | Gap | Poses
    }

    @app.get("/events", response_class=streams.EventStream, responses={200: data})
    async def events(
        topics: Topics = None,
        last_event_id: LastId = None,
        resumed: Annotated[str | None, Header(alias="Last-Event-ID")] = None,
    ) -> Response:
        """Server-sent events, named by topic. The data is the message, with `topic` added."""
        return streams.EventStream(hub, topics, resumed or last_event_id)

    @app.websocket("/ws")
    async def socket(
        socket: WebSocket, topics: Topics = None, last_event_id: LastId = None
    ) -> None:
        with hub.client_slot(), hub.listen(hub.topics_named(topics), last_event_id) as listener:
            await streams.converse(socket, listener, commands)

    @app.get(
        "/pictures/{topic}",
        response_class=Response,
        responses={200: {"content": {"image/jpeg": {}}}},
    )
    async def picture(topic: str) -> Response:
        """The newest `camera.frame`, `robot.frame` or `panorama.preview`."""
        with hub.client_slot(), pictures.watch(topic) as channel:
            try:
                newest = await asyncio.wait_for(channel.next(), PICTURE_WAIT_S)
            except TimeoutError:
                raise RefusedError(503, f"No {topic} arrives. See /healthz.") from None
        return Response(newest.jpeg, media_type="image/jpeg")

    @app.websocket("/pictures/{topic}")
    async def viewer(socket: WebSocket, topic: str) -> None:
        with hub.client_slot(), pictures.watch(topic) as channel:
            await streams.show(socket, channel)


def _add_queries(app: FastAPI, hub: Hub) -> None:
    @app.get("/gestures", response_model_exclude_none=True)
    async def gestures(
        since: Since = None, kind: GestureKind | None = None, face_id: int | None = None
    ) -> Past:
        """The gestures whose `stamp` is after `since`, and who is in view now."""
        return await queries.past(hub, since, kind, face_id)

    @app.get("/faces", response_model_exclude_none=True)
    async def faces() -> InView:
        """Who is in view now."""
        return await queries.in_view(hub)

    @app.get("/answer", response_model_exclude_none=True)
    async def answer(
        request: Request,
        timeout_s: Annotated[float, Query(gt=0, le=MAX_WAIT_S)] = 5,
        since: Since = None,
        face_id: int | None = None,
        min_probability: Annotated[float, Query(ge=0, le=1)] = DEFAULT_MIN_PROBABILITY,
    ) -> Answer:
        """Wait for an answer that begins after `since`, which by default is now.

        It is the first nod or shake of the addressee, or of `face_id`, whose probability of being
        an answer reaches `min_probability`. The status is 503 if the detector was dead or frozen
        during the wait.
        """
        waiting = queries.answer(hub, timeout_s, since, face_id, min_probability)
        return await _while_connected(request, waiting)

    @app.get("/healthz", response_model_exclude_none=True, responses={503: {"model": HealthReport}})
    async def health(response: Response) -> HealthReport:
        """Every service's state. The status is 503 if one is starved, in trouble or stopped."""
        report = hub.health()
        response.status_code = 200 if report.healthy else 503
        return report
