"""The initializer on single photos of people that it has not seen, beside the paper's tables."""

from collections.abc import Iterator
from itertools import product

import cv2
import numpy as np

from headcue.arrays import Array
from headcue.bench.accuracy import Clip, load_biwi, run_engine, without_offset
from headcue.bench.degraded_photos import degraded, degraded_renderings
from headcue.bench.facemesh import FaceMeshPeer, within_ten_degrees
from headcue.bench.figures import Bench, Figure
from headcue.bench.labelled_photos import (
    HALVES,
    LabelledPhoto,
    from_videos,
    half_occluded,
    left_out,
    rendered,
    within_range,
)
from headcue.bench.scan import ScanHead
from headcue.config.settings import Settings
from headcue.face.networks.detector import FaceDetector
from headcue.face.networks.fetch import fetch_networks
from headcue.geometry.angles import head_angles, head_rotation
from headcue.messages.pose import Face
from headcue.synthetic.person import RenderedHead, SyntheticPerson
from headcue.tracker.engine import TrackerEngine, create_engine
from headcue.tracker.initializer import THOROUGH, Initializer
from headcue.tracker.mesh import SHAPE_UNITS
from headcue.tracker.texture import load_texture

PAPER_DEG = {"yaw": 4.82, "pitch": 4.37, "roll": 0.73}
PAPER_OCCLUDED_DEG = {"yaw": 2.1, "pitch": 1.35, "roll": 1.64}
PAPER_CM = {"x": 0.24, "y": 0.26, "z": 1.33}
PAPER_SHAPE_PERCENT = (None, 2.65, 3.27, 1.7, 4.57, 1.22)


def run(bench: Bench) -> Iterator[Figure]:
    cv2.setNumThreads(1)
    engine, rng = create_engine(Settings()), np.random.default_rng(0)
    scan = ScanHead(bench.data("models3d/lee_perry_smith"))
    held_out, filmed = left_out(bench), from_videos(bench)
    harder = [photo._replace(image=degraded(photo.image, rng)) for photo in held_out]
    clip, truth = load_biwi(bench)
    biwi = within_range(
        LabelledPhoto.of(*pair) for pair in zip(clip.frames[::2], truth[::2], strict=True)
    )
    yield from _angles(engine, "People left out, model-labelled", held_out)
    yield from _angles(engine, "The same, degraded", harder)
    yield from _angles(engine, "People in the videos, model-labelled", filmed)
    yield from _angles(engine, "BIWI sequence 19, inpainted", biwi, offset=True)
    yield from _angles(engine, "Rendered scan", [s for s, _, _ in rendered(scan, 60)], offset=True)
    yield from _evolution_alone(held_out[::2])
    yield from _position_and_shape(engine, "average face", SyntheticPerson(), offset=False)
    yield from _position_and_shape(engine, "scan", scan, offset=True)
    yield from _occluded(engine, held_out[::6] + filmed[::4])
    with FaceMeshPeer(bench) as peer:
        yield from _beside_facemesh(engine, peer, *degraded_renderings(scan, 100))


def _face(engine: TrackerEngine, photo: LabelledPhoto) -> Face | None:
    return next(iter(engine.process_still(photo.image, photo.camera)), None)


def _angles(
    engine: TrackerEngine, title: str, photos: list[LabelledPhoto], offset: bool = False
) -> Iterator[Figure]:
    """With `offset`, one constant rotation between labels and estimates is removed."""
    truth = [photo.rotation for photo in photos]
    found = [_rotation(_face(engine, photo)) for photo in photos]
    pairs = zip(without_offset(found, truth) if offset else found, truth, strict=True)
    errors = [np.subtract(head_angles(e), head_angles(t)) for e, t in pairs if e is not None]
    for (name, paper_deg), error in zip(PAPER_DEG.items(), np.abs(errors).mean(0), strict=True):
        beside = f"the paper {paper_deg}°; a face in {len(errors)} of {len(photos)}"
        at_most = paper_deg if name != "roll" else None
        yield Figure(f"{title}: {name} error", error, "°", at_most, beside=beside)


def _evolution_alone(photos: list[LabelledPhoto]) -> Iterator[Figure]:
    """The paper's method, without the learned refiner."""
    initializer, detector = (
        Initializer(load_texture()),
        FaceDetector(fetch_networks(None), far=True),
    )
    errors = []
    for image, camera, rotation in photos:
        for box in detector.find(image)[:1]:
            fit = initializer.fit(
                image, camera, box._replace(angle_rad=0), THOROUGH._replace(steps=0)
            )
            errors.append(
                np.abs(np.subtract(head_angles(fit.pose.rotation), head_angles(rotation)))
            )
    for name, own in zip(PAPER_DEG, np.transpose(errors), strict=True):
        title = f"People left out, evolution alone: {name} error"
        yield Figure(title, own.mean(), "°", beside=f"median {np.median(own):.1f}°")


def _position_and_shape(
    engine: TrackerEngine, name: str, head: RenderedHead, offset: bool
) -> Iterator[Figure]:
    """With `offset`, the head's own shape is not known: only how the shape units changed it."""
    found = [(f, at, own) for s, at, own in rendered(head, 60, 0.4) if (f := _face(engine, s))]
    errors_cm = np.array([np.subtract((f.x_mm, f.y_mm, f.z_mm), at) / 10 for f, at, _ in found])
    for (axis, paper_cm), error in zip(PAPER_CM.items(), np.abs(errors_cm).mean(0), strict=True):
        yield Figure(f"Reshaped {name}: {axis} error", error, "cm", beside=f"the paper {paper_cm}")
    shapes = np.array(
        [np.array([*(face.shape or {}).values()]) - shape for face, _, shape in found]
    )
    percents = 50 * np.abs(shapes - offset * shapes.mean(0)).mean(0)
    for unit, percent, paper in zip(SHAPE_UNITS, percents, PAPER_SHAPE_PERCENT, strict=True):
        beside = f"the paper {paper}" if paper else ""
        yield Figure(f"Reshaped {name}: {unit} error", percent, "% of -1 to 1", beside=beside)


def _occluded(engine: TrackerEngine, photos: list[LabelledPhoto]) -> Iterator[Figure]:
    """The detector has to find the occluded face too."""
    clear = [(photo, face) for photo in photos if (face := _face(engine, photo))]
    moves: dict[str, list[Array]] = {half: [] for half in HALVES}
    for half, (index, (photo, face)) in product(HALVES, enumerate(clear)):
        if other := _face(
            engine, photo._replace(image=half_occluded(photo.image, face, half, index))
        ):
            moves[half].append(np.abs(np.subtract(_angles_of(other), _angles_of(face))))
    every = np.concatenate(list(moves.values()))
    for axis, (name, paper_deg) in enumerate(PAPER_OCCLUDED_DEG.items()):
        each = ", ".join(f"{half} {np.mean(own, 0)[axis]:.1f}°" for half, own in moves.items())
        beside = (
            f"the paper {paper_deg}°, on one photo; {each}; median {np.median(every[:, axis]):.1f}°"
        )
        yield Figure(f"Half occluded: {name} moves", every[:, axis].mean(), "°", 2.1, beside=beside)
    share = 100 * len(every) / len(clear) / len(HALVES)
    yield Figure("Half occluded: still found", share, "%", beside=f"{len(clear)} photos, 4 halves")


def _beside_facemesh(
    engine: TrackerEngine, peer: FaceMeshPeer, clip: Clip, truth: list[Array]
) -> Iterator[Figure]:
    runs = run_engine(engine, clip, stills=True), peer.run(clip.frames, stills=True)
    yield within_ten_degrees("rendered scan, degraded, yaw to 60°", *runs, truth)
    yield Figure("CPU a photo, finding the face included", runs[0].cpu_ms / 1000, "s", 0.3)


def _angles_of(face: Face) -> tuple[float, float, float]:
    return face.yaw_deg, face.pitch_deg, face.roll_deg


def _rotation(face: Face | None) -> Array | None:
    return head_rotation(*_angles_of(face)) if face else None
