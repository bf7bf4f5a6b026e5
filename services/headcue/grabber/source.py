"""What the grabber reads from."""

from typing import NamedTuple

from headcue.arrays import Array


class Shot(NamedTuple):
    stamp: float
    time_s: float
    image: Array


class Source:
    skipped = 0
    """Frames passed over for a newer one."""
    trouble: str | None = None
    finished = False

    def next_shot(self, wait_s: float) -> Shot | None:
        """The newest frame not yet given, waiting at most `wait_s` for one."""
        raise NotImplementedError

    def pause(self) -> None:
        """Nobody wants frames for now. Called again and again."""

    def close(self) -> None:
        pass
