"""Every face's gestures, from a stream of poses that may break off, jump or start again."""

from typing import Any

from headcue.messages.base import Origin
from headcue.messages.gesture import FaceScores, Gesture, GestureEnded
from headcue.messages.pose import Poses
from headcue.nod.scorer import Model
from headcue.nod.track import Change, Track
from headcue.nod.velocity import Pose

MAX_GAP_S = 0.35
"""A face unseen for longer is lost. Longer bridges more dropped frames, by guessing."""
MAX_SPEED_DEG_S = 1000.0
MIN_JUMP_DEG = 15.0
"""A change both this quick and this large is a cut or a slip of the tracker, and no motion."""


class Detector:
    """`add` frames, then `collect` the messages. Collecting after every frame, as the service
    does, gives exactly the same as collecting after thousands, which is quicker."""

    def __init__(self, model: Model, sensitivity: float) -> None:
        self._model = model
        self._sensitivity = sensitivity
        self._tracks: dict[int, Track] = {}
        self._changes: list[Change] = []
        # Frames are numbered from the latest one that was collected.
        self._frames: list[tuple[float, Origin]] = [(0.0, "live")]
        self._run = ""
        self._time_s = 0.0
        self._announced = 0

    def warm_up(self) -> None:
        """Load or compile the kernels now, so that the first face does not wait for them."""
        track = Track(0, (0.0, 0.0, 0.0, 0.0), self._model, self._sensitivity)
        track.add(0, (MAX_GAP_S, 0.0, 0.0, 0.0))
        track.advance()

    def add(self, poses: Poses) -> None:
        frame, time_s, tracks = len(self._frames), poses.time_s, self._tracks
        self._frames.append((poses.stamp, poses.origin))
        restarted = poses.run != self._run or time_s < self._time_s
        self._run, self._time_s = poses.run, time_s
        for face_id, track in list(tracks.items()):
            if restarted or time_s - track.last[0] > MAX_GAP_S:
                self._changes += tracks.pop(face_id).interrupt(frame)
        for face in poses.faces:
            pose = (time_s, face.yaw_deg, face.pitch_deg, face.roll_deg)
            if known := tracks.get(face.face_id):
                if time_s == known.last[0]:
                    continue
                if continues(known.last, pose):
                    known.add(frame, pose)
                    continue
                self._changes += known.interrupt(frame)
            tracks[face.face_id] = Track(face.face_id, pose, self._model, self._sensitivity)

    def interrupt(self) -> None:
        """End every open gesture, because the poses have stopped."""
        for track in self._tracks.values():
            self._changes += track.interrupt(len(self._frames))
        self._frames.append(self._frames[-1])

    def collect(self) -> list[Gesture]:
        """Announcements and `GestureEnded`s since the last call, in order."""
        changes, self._changes = self._changes, []
        for track in self._tracks.values():
            changes += track.advance()
        changes.sort(key=lambda change: (change.frame, change.episode.face_id))
        messages = [self._message(change) for change in changes]
        del self._frames[:-1]
        return messages

    def scores(self, poses: Poses) -> list[FaceScores]:
        """For the faces of the frame that was just added and collected."""
        triggers = {face.face_id: self._tracks[face.face_id].triggers for face in poses.faces}
        return [FaceScores(face_id=i, nod=nod, shake=shake) for i, (nod, shake) in triggers.items()]

    def _message(self, change: Change) -> Gesture:
        episode = change.episode
        if change.announced:
            self._announced += 1
            episode.id = self._announced
        stamp, origin = self._frames[change.frame]
        fields: dict[str, Any] = {"stamp": stamp, "origin": origin, **vars(episode)}
        return Gesture(**fields) if change.announced else GestureEnded(**fields)


def continues(before: Pose, after: Pose) -> bool:
    """Whether one head could have moved, in view, from one pose to the next."""
    elapsed_s = after[0] - before[0]
    limit_deg = max(MAX_SPEED_DEG_S * elapsed_s, MIN_JUMP_DEG)
    return (
        0 < elapsed_s <= MAX_GAP_S
        and abs((after[1] - before[1] + 180) % 360 - 180) <= limit_deg
        and abs((after[2] - before[2] + 180) % 360 - 180) <= limit_deg
    )
