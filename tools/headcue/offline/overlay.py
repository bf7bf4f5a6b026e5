"""A video with each face's mesh and axes drawn on it."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np

from headcue.arrays import Array
from headcue.errors import UserError
from headcue.face.engine import Engine
from headcue.files.output import OutputKind, whole_file
from headcue.geometry.angles import head_rotation
from headcue.media.video import open_video
from headcue.offline.poses import PosedFrame

AXIS_MM = 90.0
_AXES = (((0, 0, -1), (60, 60, 255)), ((1, 0, 0), (80, 220, 80)), ((0, -1, 0), (255, 140, 60)))
"""Out of the face in red, to the person's left in green, up in blue, as in ROS."""
COMMENT = "headcue overlay 1"
"""In the container's metadata. It tells an overlay from a user's own video."""
_SUBPIXEL_BITS = 4
_TICK = Fraction(1, 1000)


def draw_overlay(posed: PosedFrame, engine: Engine) -> Array:
    image, marks = posed.image.copy(), posed.image.copy()
    for points in engine.landmarks().values():
        lines = (
            points[:, None, :][:, [0, 0]] if engine.triangles is None else points[engine.triangles]
        )
        _draw_lines(marks, lines, (255, 255, 200), 3 if engine.triangles is None else 1)
    cv2.addWeighted(marks, 0.4, image, 0.6, 0, image)
    for face in posed.poses.faces:
        rotation = head_rotation(face.yaw_deg, face.pitch_deg, face.roll_deg)
        for axis, colour in _AXES:
            ends = np.array([(0, 0, 0), rotation @ axis]) * AXIS_MM + (
                face.x_mm,
                face.y_mm,
                face.z_mm,
            )
            _draw_lines(image, posed.camera.project(ends)[None], colour, 2)
        corner = (round(face.u_px - face.width_px / 2), round(face.v_px + 0.9 * face.width_px))
        label = f"{face.face_id}: yaw {face.yaw_deg:.0f} pitch {face.pitch_deg:.0f}"
        cv2.putText(
            image, label, corner, cv2.FONT_HERSHEY_SIMPLEX, 0.5, (0, 255, 255), 1, cv2.LINE_AA
        )
    return image


def _draw_lines(image: Array, lines_px: Array, colour: tuple[int, int, int], width: int) -> None:
    fixed = np.round(lines_px.clip(-1e5, 1e5) * 2**_SUBPIXEL_BITS).astype(np.int32)
    cv2.polylines(image, list(fixed), True, colour, width, cv2.LINE_AA, _SUBPIXEL_BITS)


def _letterboxed(image: Array, width: int, height: int) -> Array:
    """Pad to this aspect ratio, because the encoder stretches each frame to the first's size."""
    rows, columns = image.shape[:2]
    scale = max(columns / width, rows / height)
    across, down = int(scale * width - columns) // 2, int(scale * height - rows) // 2
    return np.pad(image, ((down, down), (across, across), (0, 0))) if across or down else image


def _is_overlay(path: Path) -> bool:
    with open_video(path) as container:
        return COMMENT in (container.metadata.get("comment"), container.metadata.get("COMMENT"))


OVERLAY = OutputKind("a video from `headcue pose --overlay`", _is_overlay)


def check_overlay_name(path: Path) -> None:
    if path.suffix.lower() not in (".mp4", ".mkv", ".mov"):
        raise UserError(f"Cannot write a video as {path.name}. End its name in .mp4.")


def with_overlay(
    pictures: Iterable[PosedFrame], engine: Engine, path: Path
) -> Iterator[PosedFrame]:
    """Pass the pictures on, and write each to the video at its own time."""
    with whole_file(path) as draft, av.open(f"file:{draft}", "w") as container:
        container.metadata["comment"] = COMMENT
        stream = container.add_stream("libx264", options={"preset": "veryfast", "crf": "20"})
        assert isinstance(stream, av.VideoStream)
        codec = stream.codec_context
        codec.time_base = _TICK
        pts = -1
        for posed in pictures:
            if pts < 0:  # the encoder needs even sides
                codec.width, codec.height = (n + n % 2 for n in posed.image.shape[1::-1])
            frame = av.VideoFrame.from_ndarray(
                _letterboxed(draw_overlay(posed, engine), codec.width, codec.height), "bgr24"
            )
            pts = max(pts + 1, round(posed.poses.time_s / _TICK))
            frame.pts, frame.time_base = pts, _TICK
            container.mux(stream.encode(frame))
            yield posed
        container.mux(stream.encode(None))
