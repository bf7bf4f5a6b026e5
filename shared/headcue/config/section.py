"""What all sections of the settings share."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

PoseTopic = Literal["pose.landmarks", "pose.tracker"]
ROS_TOPIC = r"^(/[A-Za-z_][A-Za-z0-9_]*)+$"


class Section(BaseModel):
    """The docstring under each field is its entry in the manual."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        coerce_numbers_to_str=True,
    )
