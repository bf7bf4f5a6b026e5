"""What a file's poses were like, so that a user can see why no gesture came of them."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from headcue.errors import UserError
from headcue.files.output import TABLE_SUFFIXES
from headcue.messages.pose import Poses, left_out_note

RECORDING_SUFFIX = ".mcap"
MIN_RATE_HZ = 4.5
"""The manual's 5 frames a second, less a margin for jitter. Slower sampling aliases a nod."""
MAX_CAMERA_RATE_HZ = 250
"""Only motion capture is faster, or 5 frames a second with times in minutes."""
MAX_RATE_HZ = 1100
"""Above motion capture's 1000 Hz. 20 frames a second with times in minutes come to 1200."""
MIN_GESTURE_DEG = 2.0
MIN_VIEW_S = 1.0
"""About the time that the detector needs to see a face, before and during a gesture."""


@dataclass
class PoseSummary:
    """Pass the poses through `watch`. The fields are complete once those have ended."""

    path: Path
    frames: int = 0
    frames_with_face: int = 0
    slow_intervals: int = 0
    """Intervals between frames that are too long for `MIN_RATE_HZ`."""
    first_s: float = math.nan
    last_s: float = math.nan
    face_first_s: dict[int, float] = field(default_factory=dict)
    """When each face was first seen, by id."""
    left_out: int = 0
    """The most faces that a frame had beyond `pose.max_faces`."""
    longest_view_s: float = 0.0
    unseen_s: list[tuple[float, float]] = field(default_factory=list)
    """Spans without any face, if long enough for the detector to lose one."""
    yaw_range_deg: tuple[float, float] = (math.inf, -math.inf)
    pitch_range_deg: tuple[float, float] = (math.inf, -math.inf)

    def watch(self, frames: Iterable[Poses]) -> Iterator[Poses]:
        from headcue.motion.trajectories import MAX_GAP_S  # slow to import, and often not needed

        seen_s = math.nan
        for poses in frames:
            time_s = poses.time_s
            if not self.frames:
                self.first_s = seen_s = time_s
            self.frames += 1
            self.slow_intervals += time_s - self.last_s > 1 / MIN_RATE_HZ
            self.last_s, self.left_out = time_s, max(self.left_out, poses.left_out)
            if poses.faces:
                self.frames_with_face += 1
                if time_s - seen_s > MAX_GAP_S:
                    self.unseen_s.append((seen_s, time_s))
                seen_s = time_s
            for face in poses.faces:
                view_s = time_s - self.face_first_s.setdefault(face.face_id, time_s)
                if view_s > self.longest_view_s:
                    self.longest_view_s = view_s
                if not self.yaw_range_deg[0] <= face.yaw_deg <= self.yaw_range_deg[1]:
                    self.yaw_range_deg = _widened(self.yaw_range_deg, face.yaw_deg)
                if not self.pitch_range_deg[0] <= face.pitch_deg <= self.pitch_range_deg[1]:
                    self.pitch_range_deg = _widened(self.pitch_range_deg, face.pitch_deg)
            yield poses
        if self.last_s - seen_s > MAX_GAP_S or not self.face_first_s:
            self.unseen_s.append((seen_s, self.last_s))

    @property
    def seconds(self) -> float:
        return self.last_s - self.first_s

    @property
    def rate_hz(self) -> float:
        return (self.frames - 1) / self.seconds if self.seconds > 0 else 0.0

    def refuse_if_unusable(self) -> None:
        """Raise if the gestures found in these poses would be wrong, whatever they are."""
        if not self.frames:
            raise UserError(f"{self.path} has no rows of poses. Export it again, or leave it out.")
        # A recording is never refused, since it must give the events that were published live.
        if self._is_too_slow and self.path.suffix.lower() != RECORDING_SUFFIX:
            remedy = "Give times in seconds, for" if self._is_table else "Give a video with"
            raise UserError(
                f"{self.path} has frames {1 / self.rate_hz:.2g} s apart ({self._timing}), too few "
                f"to show a nod. {remedy} 5 or more frames a second."
            )
        if self._is_table and self.rate_hz > MAX_RATE_HZ:
            raise UserError(
                f"{self.path} has {self._timing}, so its times look like minutes or hours. "
                "Give times in seconds, for at most 1000 frames a second."
            )

    def describe(self) -> str:
        """One line on what was read."""
        if not self.face_first_s:
            return f"Read {self._timing}. With a face: 0."
        yaw, pitch = (
            f"{low:.3g} to {high:.3g}" for low, high in (self.yaw_range_deg, self.pitch_range_deg)
        )
        return (
            f"Read {self._timing}. With a face: {self.frames_with_face} "
            f"({self.frames_with_face / self.frames:.0%}). Faces: {len(self.face_first_s)}. "
            f"Yaw {yaw} degrees, pitch {pitch}."
        )

    def notes(self, found_gestures: bool) -> list[str]:
        """Doubts about the input, and the likely reasons if it gave no gestures."""
        if not self.face_first_s:
            hint = (
                "Its angles are all empty." if self._is_table else "Faces may be too small or dark."
            )
            return [f"No face was seen in any frame. {hint}"]
        notes = [left_out_note(self.left_out)] if self.left_out else []
        if self._is_too_slow:
            notes.append("Most frames are too far apart to show a nod, which needs 5 a second.")
        if self._is_table and self.rate_hz > MAX_CAMERA_RATE_HZ:
            notes.append(
                f"{self.rate_hz:.0f} frames a second is more than a camera gives. "
                "If the times are in minutes, convert them to seconds."
            )
        if found_gestures:
            return notes
        ranges_deg = (self.yaw_range_deg, self.pitch_range_deg)
        if (motion_deg := max(high - low for low, high in ranges_deg)) < MIN_GESTURE_DEG:
            notes.append(
                f"The head turns by at most {motion_deg:.2g} degrees, "
                f"and a gesture needs {MIN_GESTURE_DEG:g}."
            )
        largest_deg = max(abs(end) for ends in ranges_deg for end in ends)
        if self._is_table and 0 < largest_deg <= math.tau:
            notes.append(
                f"No angle exceeds {largest_deg:.2g}. If they are radians, convert them to degrees."
            )
        if self.longest_view_s < MIN_VIEW_S:
            notes.append(f"No face is in view for more than {self.longest_view_s:.2g} s.")
        return notes

    @property
    def _timing(self) -> str:
        rate = f"{self.rate_hz:.0f}" if self.rate_hz >= 100 else f"{self.rate_hz:.3g}"
        return f"{self.frames} frames over {round(self.seconds, 2):g} s, at {rate} frames a second"

    @property
    def _is_table(self) -> bool:
        return self.path.suffix.lower() in TABLE_SUFFIXES

    @property
    def _is_too_slow(self) -> bool:
        """By most intervals and not by the mean, since a video may hold a frame for long."""
        return self.seconds > 0 and 2 * self.slow_intervals > self.frames - 1


def _widened(span: tuple[float, float], value: float) -> tuple[float, float]:
    return min(span[0], value), max(span[1], value)
