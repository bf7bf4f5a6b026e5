"""The pose service."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from headcue.config.section import Section
from headcue.messages.pose import MAX_FACES


class PoseSettings(Section):
    engine: Literal["mesh", "dlib"] = "mesh"
    """How the pose service finds poses."""
    max_faces: int = Field(default=12, ge=1, le=MAX_FACES)
    """How many faces are followed at once. If there are more, the nearest are."""
    models_dir: Path | None = None
    """Where the face networks are kept. By default, the user's cache."""
    dlib_predictor: Path = Path("/usr/share/dlib/shape_predictor_68_face_landmarks.dat")
    """The dlib engine's 68-point predictor. Its maker limits it to non-commercial use."""
    svr_model: Path | None = None
    """A file from `headcue train svr`, for the dlib engine. By default, the one that is shipped."""
