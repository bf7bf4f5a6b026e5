"""What the grabber reads from."""

from typing import NamedTuple

from headcue.arrays import Array


class Capture(NamedTuple):
    stamp: float
    time_s: float
    image: Array
    hfov_deg: float | None = None
    """If the source knows it."""


class FrameSource:
    skipped = 0
    """Frames passed over for a newer one."""
    finished = False

    @property
    def trouble(self) -> str | None:
        """Why it gives no frames, and what to do about it."""
        return None

    def next_frame(self, wait_s: float) -> Capture | None:
        """The newest frame not yet given, waiting at most `wait_s` for one."""
        raise NotImplementedError

    def pause(self) -> None:
        """Called repeatedly while nobody subscribes to the frames."""

    def close(self) -> None:
        pass
