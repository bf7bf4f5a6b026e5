"""Pose tables: those of `headcue pose`, OpenFace's, and any with a time, a yaw and a pitch."""

import math
from collections.abc import Callable, Iterator
from itertools import chain, islice
from pathlib import Path

from headcue.errors import UserError
from headcue.files.table import MissingColumnError, Row, has_columns, read_table
from headcue.geometry.angles import head_angles, head_rotation
from headcue.messages.pose import FACE_COLUMNS, MAX_FACES, Poses
from headcue.motion.trajectories import MAX_GAP_S

OURS = ("time_s", "yaw_deg", "pitch_deg")
OPENFACE = ("timestamp", "pose_rx", "pose_ry", "pose_rz")
MAX_ANGLE_DEG = 360.0
MAX_STUCK_FRAMES = 5
"""More frames than this at one time mean that the times are missing or rounded off."""
FIRST_FRAMES = 30
"""If this many frames, from the first on, are all too far apart, the times are not seconds."""

_BLANK: dict[str, float] = dict.fromkeys(FACE_COLUMNS, 0) | {"confidence": 1}
_OPENFACE_NAMES = {
    "face_id": "face_id", "confidence": "confidence",
    "x_mm": "pose_tx", "y_mm": "pose_ty", "z_mm": "pose_tz",
}  # fmt: skip

_Fields = dict[str, float]
_FaceReader = Callable[[Row], _Fields | None]


def read_pose_table(path: Path) -> Iterator[Poses]:
    """One message a frame, with `stamp` equal to `time_s`. Fields that the table lacks are 0."""
    rows, time_column, read_face = _open(path)
    frame_s: float | None = None
    faces: dict[float, _Fields] = {}
    stuck = sparse = frames = 0
    for row in rows:
        time_s, face = row.number(time_column), read_face(row)
        if frame_s is not None and (time_s != frame_s or (face and face["face_id"] in faces)):
            frames += 1
            stuck = stuck + 1 if time_s == frame_s else 0
            sparse += time_s - frame_s > MAX_GAP_S
            if time_s < frame_s:
                raise row.error(f"{time_column} runs backwards, from {frame_s} to {time_s}")
            if stuck == MAX_STUCK_FRAMES or sparse == frames == FIRST_FRAMES:
                raise UserError(
                    f"{path}, line {row.line}: {time_column} moves on by {time_s - frame_s:g} a "
                    "frame. Give times in seconds, with decimals, for 5 or more frames a second."
                )
            yield _frame(frame_s, faces)
            faces = {}
        frame_s = time_s
        if face:
            faces[face["face_id"]] = face
            if len(faces) > MAX_FACES:
                raise row.error(f"one frame has more than {MAX_FACES} faces")
    if frame_s is not None:
        yield _frame(frame_s, faces)


def _frame(time_s: float, faces: dict[float, _Fields]) -> Poses:
    return Poses.model_validate({"stamp": time_s, "time_s": time_s, "faces": [*faces.values()]})


def _open(path: Path) -> tuple[Iterator[Row], str, _FaceReader]:
    refusals = []
    for required in (OURS, OPENFACE):
        rows = read_table(path, required)
        try:
            first = list(islice(rows, 1))
        except MissingColumnError as error:
            refusals.append(error)
            continue
        present = [name for name in FACE_COLUMNS if first and name in first[0].columns]
        read_face = _our_reader(present) if required is OURS else _openface_face
        return chain(first, rows), required[0], read_face
    if has_columns(path, OPENFACE[:2]):
        raise refusals[1]
    if has_columns(path, ("timestamp", "confidence", "success")):
        raise UserError(
            f"{path} is an OpenFace file with no head pose (pose_Rx, pose_Ry, pose_Rz). "
            "Run OpenFace's FeatureExtraction again with -pose."
        )
    raise refusals[0]


def _our_reader(columns: list[str]) -> _FaceReader:
    optional = [name for name in columns if name not in OURS]

    def read_face(row: Row) -> _Fields | None:
        yaw_deg, pitch_deg = row.optional_number("yaw_deg"), row.optional_number("pitch_deg")
        if yaw_deg is None or pitch_deg is None:
            return None
        fields = _BLANK | {"yaw_deg": yaw_deg, "pitch_deg": pitch_deg}
        for name in optional:
            if (value := row.optional_number(name)) is not None:
                fields[name] = value
        return _checked(row, fields)

    return read_face


def _openface_face(row: Row) -> _Fields | None:
    angles = [row.optional_number(name) for name in OPENFACE[1:]]
    angles_deg = [math.degrees(angle) for angle in angles if angle is not None]
    if len(angles_deg) < 3 or row.optional_number("success") == 0:
        return None
    _check_angles(row, *angles_deg)
    # OpenFace's rotation is Rx Ry Rz in camera axes. Ours, Ry Rx Rz, gives the last two at once.
    x_deg, y_deg, z_deg = angles_deg
    yaw_deg, pitch_deg, roll_deg = head_angles(
        head_rotation(0, x_deg, 0) @ head_rotation(-y_deg, 0, -z_deg)
    )
    fields = _BLANK | {"yaw_deg": yaw_deg, "pitch_deg": pitch_deg, "roll_deg": roll_deg}
    for name, column in _OPENFACE_NAMES.items():
        if (value := row.optional_number(column)) is not None:
            fields[name] = value
    return _checked(row, fields)


def _checked(row: Row, fields: _Fields) -> _Fields:
    if fields["face_id"] % 1 or abs(fields["face_id"]) >= 2**53:
        raise row.error(f"face_id is {fields['face_id']:g}, which is not a whole number")
    _check_angles(row, fields["yaw_deg"], fields["pitch_deg"], fields["roll_deg"])
    return fields


def _check_angles(row: Row, *angles_deg: float) -> None:
    if max(map(abs, angles_deg)) > MAX_ANGLE_DEG:
        raise row.error("an angle is beyond a full turn (for no face, leave the angles empty)")
