"""The routes that take commands. Their docstrings are the OpenAPI description."""

from typing import Annotated, Any

from fastapi import Body, FastAPI

from headcue.gateway.commands import Commands, RobotOptions
from headcue.messages import panorama, robot
from headcue.messages.topics import PANORAMA_COMMAND, ROBOT_COMMAND


def add_command_routes(app: FastAPI, commands: Commands) -> None:
    @app.post("/robot/{action}", response_model=robot.RobotState, response_model_exclude_none=True)
    async def command_robot(
        action: robot.Action,
        options: Annotated[RobotOptions | None, Body()] = None,
    ) -> Any:
        """Set the mode, gesture, look somewhere or stop. Gives the state that confirms it."""
        return await commands.give(ROBOT_COMMAND.name, action, dict(options or {}))

    @app.post(
        "/panorama/{action}",
        response_model=panorama.PanoramaState,
        response_model_exclude_none=True,
    )
    async def command_panorama(action: panorama.Action) -> Any:
        """`save` answers when the picture is stitched, with its path in `saved`."""
        return await commands.give(PANORAMA_COMMAND.name, action, {})
