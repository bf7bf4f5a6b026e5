"""Which faces the default engine finds, and what else it takes for one."""

import math
from collections.abc import Iterator
from itertools import cycle, islice

import cv2
import numpy as np

from headcue.arrays import Array
from headcue.bench.accuracy import Clip, load_clip, run_default_engine
from headcue.bench.crowds import Portrait, empty_rooms, masked, portraits, talkers
from headcue.bench.facemesh import FaceMeshPeer
from headcue.bench.figures import Bench, Figure
from headcue.media.photos import read_photo
from headcue.media.video import read_video
from headcue.messages.pose import Face
from headcue.pose import PoseEstimator

SMALL_PX = 30
VIEWS = {
    "turned 75° aside": "+0[+-]75",
    "in profile": "+0[+-]90",
    "looking 60° down": "-60[+-]30",
    "looking straight down": "-90+0",
}
"""The ends of Pointing'04's file names. Its angles overstate the head's own."""
MASK_COLOURS = ((200, 175, 140), (40, 40, 40), (215, 215, 215))


def run(bench: Bench) -> Iterator[Figure]:
    cv2.setNumThreads(1)
    yield from _small_faces(bench)
    with FaceMeshPeer(bench) as peer:
        yield from _views(bench, peer)
        yield from _masks(bench, peer)
    yield from _false_faces(bench)


def _small_faces(bench: Bench) -> Iterator[Figure]:
    people, rng = cycle(portraits(bench, talkers(bench, held_out=True))), np.random.default_rng(0)
    for width, height in ((640, 480), (1920, 1080), (3840, 2160)):
        at_once: list[bool] = []
        later: list[bool] = []
        for room in islice(empty_rooms(bench, width, height), 0, None, 2):
            cell = np.array([width / 4, height / 2])
            corners = np.indices((4, 2)).reshape(2, -1).T * cell
            places = corners + rng.uniform(1.2 * SMALL_PX, cell - 1.2 * SMALL_PX, corners.shape)
            crowd = room.copy()
            for u_px, v_px in places:
                next(people).paste(crowd, u_px, v_px, SMALL_PX)
            at_once += _are_found(places, PoseEstimator().process(crowd, 0))
            estimator = PoseEstimator()
            seen = [estimator.process(crowd if n else room, n / 30) for n in range(61)]
            later += _are_found(places, seen[-1])
        title = f"{len(later)} faces {SMALL_PX} px wide in {width} x {height}: found within 2 s"
        beside = f"{np.mean(at_once):.0%} in a first frame"
        yield Figure(title, 100 * float(np.mean(later)), "%", beside=beside)


def _are_found(places: Array, faces: list[Face]) -> list[bool]:
    return [any(math.dist(at, (f.u_px, f.v_px)) < SMALL_PX / 2 for f in faces) for at in places]


def _views(bench: Bench, peer: FaceMeshPeer) -> Iterator[Figure]:
    """The first seven people were used in tuning."""
    people = sorted(bench.data("faces/pointing04").glob("Person*"))[7:]
    for name, ending in VIEWS.items():
        photos = [read_photo(p) for folder in people for p in sorted(folder.glob(f"*{ending}.jpg"))]
        ours = np.mean([bool(PoseEstimator().process(photo, 0)) for photo in photos])
        beside = f"FaceMesh {peer.run(photos, stills=True).found_share:.0%}"
        title = f"{len(photos)} faces {name}: found in a first frame"
        yield Figure(title, 100 * float(ours), "%", beside=beside)


def masked_approach(clip: Clip, room: Array, colour: tuple[int, int, int]) -> Clip:
    """The talker, with a mask and glasses, crosses the room and grows from 50 to 130 px wide."""
    estimator, frames = PoseEstimator(), []
    for index, (image, time_s) in enumerate(zip(*clip, strict=True)):
        if faces := estimator.process(image, time_s):
            share, points_px = index / len(clip.frames), estimator.landmarks()[faces[0].face_id]
            frames.append(room.copy())
            person = Portrait(masked(image, points_px, colour), faces[0])
            person.paste(frames[-1], 220 + 200 * share, 240, 50 + 80 * share)
    return Clip(frames, clip.times_s[: len(frames)])


def _masks(bench: Bench, peer: FaceMeshPeer) -> Iterator[Figure]:
    names, shares = talkers(bench, held_out=True)[::2], []
    rooms = cycle(empty_rooms(bench, 640, 480))
    for name, room, colour in zip(names, rooms, cycle(MASK_COLOURS)):
        clip = masked_approach(load_clip(bench.data(name), 100), room, colour)
        shares.append((run_default_engine(clip).found_share, peer.run(clip.frames).found_share))
    ours, theirs = np.mean(shares, 0)
    title = f"{len(names)} talkers with a drawn mask and glasses: frames followed"
    yield Figure(title, 100 * ours, "%", beside=f"FaceMesh {theirs:.0%}")


def _false_faces(bench: Bench) -> Iterator[Figure]:
    rooms = [room for size in ((640, 480), (1920, 1080)) for room in empty_rooms(bench, *size)]
    rooms += map(read_photo, sorted(bench.data("photos/apartment").glob("*.[jJ]*")))
    false = sum(len(PoseEstimator().process(room, 0)) for room in rooms)
    yield Figure(f"Faces in {len(rooms)} views of empty rooms", false, at_most=0)
    answers = sorted(bench.data("videos").glob("*answers/*.mp4"))
    held_out = [bench.data(name) for name in talkers(bench, held_out=True)]
    for title, paths in (("filmed answers", answers), ("talkers", held_out)):
        crowded = {}
        for path in paths:
            estimator = PoseEstimator()
            counts = [len(estimator.process(f.image, f.time_s)) for f in read_video(path)]
            if frames := sum(count > 1 for count in counts):
                crowded[path.stem] = f"{frames} of {len(counts)} frames"
        title = f"Clips with a second face, of {len(paths)} {title}"
        yield Figure(title, len(crowded), beside=str(crowded or ""))
