"""The nod service."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from headcue.config.section import PoseTopic, Section

DetectorName = Literal["learned", "dtw"]


class NodSettings(Section):
    input: PoseTopic = "pose.landmarks"
    """The poses that gestures are found in."""
    detector: DetectorName = "learned"
    """`learned` is a small neural network. `dtw` matches prototypes, as Wall et al. 2017 do."""
    sensitivity: float = Field(default=0.5, ge=0, le=1)
    """Towards 1, more gestures are found, earlier, with more false alarms. Towards 0, fewer."""
    prototypes: Literal["clustered", "single"] = "clustered"
    """For `dtw`: several prototypes of each gesture, or one, which is the paper's form."""
    model: Path | None = None
    """A file from `headcue train gestures`, in place of the shipped model. It names its own
    detector, so `detector` may be left out."""
