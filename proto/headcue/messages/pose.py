"""Head poses and landmarks."""

from pydantic import Field

from headcue.messages.base import Message, Record, Whole

MAX_FACES = 32


def left_out_note(count: int) -> str:
    """For `Poses.left_out`, in a summary or a status."""
    return (
        f"Faces left out: {count}, the furthest. "
        f"Raise pose.max_faces, to at most {MAX_FACES}, to follow more."
    )


class Face(Record):
    """One head in one frame."""

    face_id: Whole
    """Stays with a person while they are in view."""
    yaw_deg: float
    """Positive when turned to the person's left."""
    pitch_deg: float
    """Positive with the chin down."""
    roll_deg: float
    """Positive when tilted to the right shoulder."""
    x_mm: float
    """Right of the camera's axis."""
    y_mm: float
    """Below the camera's axis."""
    z_mm: float
    """Away from the camera, assuming a face of average size."""
    u_px: float
    """The face's centre, from the picture's left edge."""
    v_px: float
    """The face's centre, from the picture's top edge."""
    width_px: float
    """The width that the face would have in the picture if it faced the camera."""
    confidence: float
    """From 0 to 1."""
    shape: dict[str, float] | None = None
    """`pose.tracker` only: the person's shape units by name."""
    actions: dict[str, float] | None = None
    """`pose.tracker` only: facial action units by name."""


FACE_COLUMNS = tuple(name for name, field in Face.model_fields.items() if field.is_required())


class Poses(Message):
    """Every head in one frame."""

    time_s: float
    """Seconds on the source's own clock."""
    faces: list[Face] = Field(max_length=MAX_FACES)
    """Empty when nobody is seen."""
    left_out: Whole = 0
    """How many more faces are seen but not followed, because of `pose.max_faces`."""


class FacePoints(Record):
    """One face's landmarks."""

    face_id: Whole
    """As in the pose with the same `stamp`."""
    points_px: list[tuple[float, float]]
    """(u, v) for each landmark: 468 in MediaPipe's order, or 68 from the dlib engine."""


class Landmarks(Message):
    """The landmarks of every face in one frame."""

    time_s: float
    """Seconds on the source's own clock."""
    faces: list[FacePoints] = Field(max_length=MAX_FACES)
    """Empty when nobody is seen."""
