"""The routes that take commands. Their docstrings are the OpenAPI description."""

from typing import Annotated, Any

from fastapi import Body, FastAPI, Query, Request, Response

from headcue.gateway.commands import STAMP_HELP, Commands, RobotOptions, TuneOptions
from headcue.gateway.guard import STOP
from headcue.messages import nod, panorama, robot
from headcue.messages.topics import NOD_COMMAND, PANORAMA_COMMAND, ROBOT_COMMAND

Stamp = Annotated[float | None, Query(description=STAMP_HELP)]


def add_command_routes(app: FastAPI, commands: Commands) -> None:
    async def stop_robot(_: Request) -> Response:
        state = await commands.stop_robot()
        return Response(state.model_dump_json(exclude_none=True), media_type="application/json")

    # A plain route, ahead of the next: nothing in a stop's query or body is read, or refused.
    app.add_route(STOP, stop_robot, ["POST"], include_in_schema=False)

    @app.post("/robot/{action}", response_model=robot.RobotState, response_model_exclude_none=True)
    async def command_robot(
        action: robot.Action,
        options: Annotated[RobotOptions | None, Body()] = None,
        stamp: Stamp = None,
    ) -> Any:
        """Set the mode, gesture, look somewhere or stop. Gives the state that confirms it."""
        fields = options.model_dump(exclude_none=True) if options else {}
        return await commands.give(ROBOT_COMMAND.name, action, {"stamp": stamp} | fields)

    @app.post("/nod/tune", response_model=nod.NodState, response_model_exclude_none=True)
    async def tune_detector(options: Annotated[TuneOptions, Body()], stamp: Stamp = None) -> Any:
        """Change the detector's sensitivity until it starts again. Gives the value in force."""
        fields = {"stamp": stamp} | options.model_dump(exclude_none=True)
        return await commands.give(NOD_COMMAND.name, "tune", fields)

    @app.post(
        "/panorama/{action}",
        response_model=panorama.PanoramaState,
        response_model_exclude_none=True,
    )
    async def command_panorama(action: panorama.Action, stamp: Stamp = None) -> Any:
        """`save` answers when the picture is stitched, with its path in `saved`."""
        return await commands.give(PANORAMA_COMMAND.name, action, {"stamp": stamp})
