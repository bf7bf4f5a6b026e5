"""The routes that serve saved panoramas. Their docstrings are the OpenAPI description."""

import contextlib
import os
from pathlib import Path

from fastapi import FastAPI
from fastapi.responses import FileResponse

from headcue.files.panoramas import saved_pictures
from headcue.gateway.messages import RefusedError
from headcue.messages.base import Record


class SavedPanorama(Record):
    name: str
    """The picture is at `/panoramas/NAME`."""
    stamp: float
    """When it was saved, in UTC seconds."""
    size_bytes: int


def add_panorama_routes(app: FastAPI, folder: Path) -> None:
    # These are not async, so they run in threads, and a slow disk holds up no event.
    @app.get("/panoramas")
    def panoramas() -> list[SavedPanorama]:
        """The saved pictures, newest first."""
        found = []
        for path in saved_pictures(folder):
            with contextlib.suppress(FileNotFoundError):  # deleted meanwhile
                stat = path.stat()
                found.append(
                    SavedPanorama(name=path.name, stamp=stat.st_mtime, size_bytes=stat.st_size)
                )
        return sorted(found, key=lambda picture: (picture.stamp, picture.name), reverse=True)

    @app.get(
        "/panoramas/{name}",
        response_class=FileResponse,
        responses={200: {"content": {"image/jpeg": {}}}},
    )
    def panorama(name: str) -> FileResponse:
        """One of the pictures that `/panoramas` lists."""
        path = {path.name: path for path in saved_pictures(folder)}.get(name)
        if path is None:
            raise RefusedError(404, "No saved picture has that name. /panoramas lists them.")
        if not os.access(path, os.R_OK):
            raise RefusedError(403, f"The gateway may not read {name}. Check its permissions.")
        return FileResponse(path, filename=name, content_disposition_type="inline")
