"""Poses become "face found" and "face lost". No sockets, no clock."""

from typing import Literal, NamedTuple

from headcue.gateway.messages import FACE_FOUND, FACE_LOST, FaceEvent
from headcue.messages.pose import Face, Poses

LOST_S = 0.5
"""A face missing from the poses for this long is lost. With less, a passing hand loses it."""
NO_POSES_S = 1.5
"""With no poses at all for this long, everyone is lost. With less, a camera's hiccup does that."""

Change = tuple[str, FaceEvent]


class _LastSeen(NamedTuple):
    face: Face
    poses: Poses


class Presence:
    def __init__(self) -> None:
        self._seen: dict[int, _LastSeen] = {}
        self._posed_s: float | None = None

    @property
    def seeing(self) -> bool:
        return self._posed_s is not None

    @property
    def faces(self) -> list[Face]:
        return [seen.face for seen in self._seen.values()]

    @property
    def found(self) -> list[Change]:
        return [(FACE_FOUND, _event(face_id, seen.poses)) for face_id, seen in self._seen.items()]

    def add(self, poses: Poses, steady_s: float) -> list[Change]:
        self._posed_s = steady_s
        present = {face.face_id: face for face in poses.faces}
        changes = []
        for face_id, (_, last) in list(self._seen.items()):
            if last.run != poses.run:  # a new sender numbers its faces anew
                changes.append(self._lose(face_id, "no poses"))
            elif face_id not in present and not 0 <= poses.time_s - last.time_s < LOST_S:
                changes.append(self._lose(face_id, "out of sight"))
        for face_id, face in present.items():
            if face_id not in self._seen:
                changes.append((FACE_FOUND, _event(face_id, poses)))
            self._seen[face_id] = _LastSeen(face, poses)
        return changes

    def expire(self, steady_s: float) -> list[Change]:
        if self._posed_s is None or steady_s - self._posed_s < NO_POSES_S:
            return []
        self._posed_s = None
        return [self._lose(face_id, "no poses") for face_id in list(self._seen)]

    def _lose(self, face_id: int, reason: Literal["out of sight", "no poses"]) -> Change:
        event = _event(face_id, self._seen.pop(face_id).poses)
        event.reason = reason
        return FACE_LOST, event


def _event(face_id: int, poses: Poses) -> FaceEvent:
    return FaceEvent(stamp=poses.stamp, origin=poses.origin, time_s=poses.time_s, face_id=face_id)
