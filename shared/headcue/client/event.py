"""What a client delivers."""

import time
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Event:
    topic: str
    message: Any
    """The topic's model, with the protocol's fields as attributes."""
    recovered: bool = False
    """It was lost on the way, and came late with a recap."""
    missed: int = 0
    """How many gesture messages before this one are lost for good."""

    @property
    def age_s(self) -> float:
        """Time since the camera took the frame that this stems from."""
        return time.time() - float(self.message.stamp)
