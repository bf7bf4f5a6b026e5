"""The pose service."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from headcue.config.section import Section
from headcue.messages.pose import MAX_FACES


class PoseSettings(Section):
    engine: Literal["mesh", "dlib"] = "mesh"
    """How the pose service finds poses."""
    max_faces: int = Field(default=4, ge=1, le=MAX_FACES)
    """How many faces are followed at once."""
    models_dir: Path | None = None
    """Where the face networks are kept. By default, the user's cache."""
