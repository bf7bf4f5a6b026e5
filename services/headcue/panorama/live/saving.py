"""A save runs in a process of its own, so the service stays responsive and stays small."""

import os
import subprocess
import sys
from pathlib import Path

from headcue.errors import UserError

NICENESS = 10
"""Stitching must not delay the gesture services."""
_WINDOWS_FLAGS = sum(
    getattr(subprocess, flag, 0)
    for flag in ("BELOW_NORMAL_PRIORITY_CLASS", "CREATE_NEW_PROCESS_GROUP")
)
"""What niceness and a new session are there."""


class Save:
    """Stitches the snapshots that `angles.csv` lists now. It finishes even if the service ends."""

    def __init__(self, folder: Path, picture: Path, hfov_deg: float) -> None:
        self.picture = picture
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(folder), str(picture), str(hfov_deg)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,
            creationflags=_WINDOWS_FLAGS,
        )

    def done(self) -> bool:
        """If it failed, this raises `UserError`."""
        if self._process.poll() is None:
            return False
        said, _ = self._process.communicate()
        if code := self._process.returncode:
            raise UserError(
                said.strip() or f"Stitching ended with status {code}. See the service's log."
            )
        return True


if __name__ == "__main__":
    from headcue.panorama.report import messages_in
    from headcue.panorama.stitch import stitch

    if sys.platform != "win32":
        os.nice(NICENESS)
    folder, picture, hfov_deg = sys.argv[1:]
    try:
        report = stitch(Path(folder), Path(picture), float(hfov_deg), listed_only=True)
    except UserError as error:
        print(error)
        sys.exit(1)
    for message in messages_in(report):
        print(f"panorama: {picture}: {message}", file=sys.stderr)  # the service's log
