"""Every face's gestures, from a stream of poses."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from headcue.messages.base import Origin
from headcue.messages.gesture import FaceScores, Gesture, GestureEnded
from headcue.messages.pose import Poses
from headcue.motion.trajectories import MAX_GAP_S, Trajectories
from headcue.nod.scorer import Model
from headcue.nod.segmenter import Change, Segmenter

BLOCK_FRAMES = 512
"""Frames of a file that are worked on at once. More saves little, and none changes the result."""


class Detector:
    """`add` frames, then `collect` the messages. Collecting after every frame, as the service
    does, gives exactly the same as collecting after thousands, which is quicker."""

    def __init__(
        self, model: Model, sensitivity: float, trajectories: Trajectories | None = None
    ) -> None:
        self._model = model
        self.sensitivity = sensitivity
        self._trajectories = trajectories or Trajectories()
        self._segmenters: dict[int, Segmenter] = {}
        self._changes: list[Change] = []
        # Frames are numbered from the latest one that was collected.
        self._frames: list[tuple[float, Origin]] = [(0.0, "live")]
        self._announced = 0

    def warm_up(self) -> None:
        """Load or compile the kernels now, so that the first face does not wait for them."""
        segmenter = Segmenter(0, (0.0, 0.0, 0.0, 0.0), self._model, self.sensitivity)
        segmenter.add(0, MAX_GAP_S, (MAX_GAP_S, 0.0, 0.0, 0.0))
        segmenter.advance()

    def tune(self, sensitivity: float) -> None:
        """Open gestures stay open."""
        self.sensitivity = sensitivity
        for segmenter in self._segmenters.values():
            segmenter.scorer.tune(sensitivity)

    def add(self, poses: Poses) -> None:
        frame, segmenters = len(self._frames), self._segmenters
        self._frames.append((poses.stamp, poses.origin))
        for face_id, sample in self._trajectories.add(poses):
            if sample is None:
                self._changes += segmenters.pop(face_id).interrupt(frame)
            elif face_id in segmenters:
                segmenters[face_id].add(frame, poses.time_s, sample)
            else:
                segmenters[face_id] = Segmenter(face_id, sample, self._model, self.sensitivity)

    def interrupt(self) -> None:
        """End every open gesture, because the poses have stopped."""
        for segmenter in self._segmenters.values():
            self._changes += segmenter.interrupt(len(self._frames))
        self._frames.append(self._frames[-1])

    def collect(self) -> list[Gesture]:
        """Announcements and `GestureEnded`s since the last call, in order."""
        return [gesture for _, gesture in self._collect()]

    def interleave(self, frames: Iterable[Poses]) -> Iterator[Poses | Gesture]:
        """Each frame, followed by the messages that it brings about, as on the bus."""
        frames = iter(frames)
        while block := list(islice(frames, BLOCK_FRAMES)):
            for poses in block:
                self.add(poses)
            done = 0
            for frame, gesture in self._collect():
                yield from block[done:frame]
                yield gesture
                done = frame
            yield from block[done:]
        self.interrupt()
        yield from self.collect()

    def _collect(self) -> list[tuple[int, Gesture]]:
        changes, self._changes = self._changes, []
        for segmenter in self._segmenters.values():
            changes += segmenter.advance()
        changes.sort(key=lambda change: (change.frame, change.episode.face_id))
        messages = [(change.frame, self._message(change)) for change in changes]
        del self._frames[:-1]
        return messages

    def scores(self, poses: Poses) -> list[FaceScores]:
        """For the faces of the frame that was just added and collected."""
        triggers = {face.face_id: self._segmenters[face.face_id].triggers for face in poses.faces}
        return [FaceScores(face_id=i, nod=nod, shake=shake) for i, (nod, shake) in triggers.items()]

    def _message(self, change: Change) -> Gesture:
        episode = change.episode
        if change.announced:
            self._announced += 1
            episode.id = self._announced
        stamp, origin = self._frames[change.frame]
        fields: dict[str, Any] = {"stamp": stamp, "origin": origin, **episode.fields()}
        return Gesture(**fields) if change.announced else GestureEnded(**fields)
