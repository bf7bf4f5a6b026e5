"""Hard cuts in a video. A pose engine may follow a face across one, from one person to another."""

import itertools
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator

import cv2

from headcue.arrays import Array
from headcue.messages.pose import Face, Poses

SIDE, SAMPLES_ACROSS = 1.2, 20
"""Two frames are compared in a square of so many face widths. More takes in a neighbour's tile."""
MIN_CHANGE = 10.0
CHANGE_RATIO = 3.0
NEIGHBOURS = 3
"""A cut changes that square by a mean of so many grey levels, and by so many times more than any
of this many frames on either side do. Motion lasts longer, also where frames are repeated."""


def split_at_cuts(frames: Iterable[tuple[Array, Poses]]) -> Iterator[Poses]:
    """The poses of these pictures, with a new face id wherever the picture cuts under a face.

    Each face is judged alone, since one tile of a call may switch while the others go on.
    """
    unused = itertools.count()
    ids: defaultdict[int, int] = defaultdict(lambda: next(unused))
    padding: list[tuple[Poses | None, dict[int, float]]] = [(None, {})] * NEIGHBOURS
    window = deque(padding, maxlen=2 * NEIGHBOURS + 1)
    for newest in itertools.chain(_changes(frames), padding):
        window.append(newest)
        poses, changes = window[-1 - NEIGHBOURS]
        if poses is None:
            continue
        for face_id, change in changes.items():
            if change > MIN_CHANGE:
                usual = max(other.get(face_id, 0) for _, other in window if other is not changes)
                if change > CHANGE_RATIO * usual:
                    ids.pop(face_id, None)
        if any(ids[face.face_id] != face.face_id for face in poses.faces):
            faces = [face.model_copy(update={"face_id": ids[face.face_id]}) for face in poses.faces]
            poses = poses.model_copy(update={"faces": faces})
        yield poses


def _changes(frames: Iterable[tuple[Array, Poses]]) -> Iterator[tuple[Poses, dict[int, float]]]:
    """How much each frame differs from the last, around each face of the last."""
    before: list[tuple[Face, Array]] = []
    shape: tuple[int, ...] = ()
    for image, poses in frames:
        changes = {
            face.face_id: cv2.norm(patch, _patch(image, face), cv2.NORM_L1) / patch.size
            for face, patch in before
            if image.shape == shape and patch.size
        }
        before, shape = [(face, _patch(image, face)) for face in poses.faces], image.shape
        yield poses, changes


def _patch(image: Array, face: Face) -> Array:
    half_px = SIDE * face.width_px / 2
    stride = max(round(2 * half_px / SAMPLES_ACROSS), 1)
    rows, columns = (
        slice(max(round(at - half_px), 0), max(round(at + half_px), 0), stride)
        for at in (face.v_px, face.u_px)
    )
    return image[rows, columns].copy()
