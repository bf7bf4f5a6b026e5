"""How right and how steady the default engine is, beside FaceMesh on the same frames."""

from collections.abc import Iterator
from itertools import product

import cv2
import numpy as np

from headcue.arrays import Array
from headcue.bench import scenes
from headcue.bench.accuracy import (
    Clip,
    Run,
    errors_deg,
    gestures_in,
    load_biwi,
    load_clip,
    run_default_engine,
)
from headcue.bench.facemesh import FaceMeshPeer
from headcue.bench.figures import Bench, Figure
from headcue.bench.scan import ScanHead
from headcue.bench.snapshots import snapshots
from headcue.face.average import average_face
from headcue.pose import PoseEstimator
from headcue.synthetic.person import VGA

REAL_FACES = ("grid/lbbc2a.mpg", "answers/aslearn_nod.mp4", "other/d19.mp4", "other/pexels.mp4")
"""Their first frames are frozen, beside the rendered scan."""
NOD_DEG = 2.0


def run(bench: Bench) -> Iterator[Figure]:
    cv2.setNumThreads(1)
    folder = bench.data("models3d/lee_perry_smith")
    scan, with_glasses = ScanHead(folder), ScanHead(folder)
    scenes.put_on_glasses(with_glasses)
    pictures = [load_clip(bench.data(f"videos/{name}"), 1).frames[0] for name in REAL_FACES]
    pictures.append(scan.render())
    with FaceMeshPeer(bench) as peer:
        yield from _jitter(peer, pictures)
        yield from _small_nods(peer, {"scan": scan, "scan with thick glasses": with_glasses})
        yield from _real_turns(peer, *load_biwi(bench))
        yield from _covers(peer, pictures)
        yield from _expressions(peer, pictures)
        yield from _stills(peer, "rendered scan, degraded", *snapshots(scan, 300))
        yield from _stills(peer, "BIWI sequence 19, inpainted", *load_biwi(bench))
    yield from _distances(scan)


def _both(peer: FaceMeshPeer, clip: Clip, stills: bool = False) -> tuple[Run, Run]:
    return run_default_engine(clip, stills), peer.run(clip.frames, stills=stills)


def _jitter(peer: FaceMeshPeer, pictures: list[Array]) -> Iterator[Figure]:
    runs = [_both(peer, scenes.frozen(picture, 4)) for picture in pictures]
    sd_deg = np.array([[one.angles_deg[:, 1].std() for one in pair] for pair in runs])
    ours, theirs = sd_deg.mean(0)
    yield Figure(
        f"Pitch jitter on {len(pictures)} frozen faces, worst share of FaceMesh's",
        float((sd_deg[:, 0] / sd_deg[:, 1]).max()),
        at_most=1 / 3,
        beside=f"mean SD {ours:.3f}°, FaceMesh {theirs:.3f}°",
    )


def _small_nods(peer: FaceMeshPeer, heads: dict[str, ScanHead]) -> Iterator[Figure]:
    for (name, head), rate_hz in product(heads.items(), (2, 5)):
        clip, _ = scenes.acted(head, scenes.nodding(NOD_DEG, rate_hz), seconds=4)
        (gain, lag_ms), (their_gain, their_lag_ms) = (
            scenes.gain_and_lag_ms(one.angles_deg[:, 1], clip.times_s, NOD_DEG, rate_hz)
            for one in _both(peer, clip)
        )
        title = f"A {NOD_DEG:g}° nod at {rate_hz} Hz, {name}"
        yield Figure(f"{title}: kept", gain, at_least=0.95, beside=f"FaceMesh {their_gain:.2f}")
        yield Figure(f"{title}: lag", lag_ms, "ms", 10, beside=f"FaceMesh {their_lag_ms:.1f} ms")


def _real_turns(peer: FaceMeshPeer, clip: Clip, truth: list[Array]) -> Iterator[Figure]:
    flip = np.diag([-1.0, 1.0, 1.0])
    backwards = Clip([cv2.flip(frame, 1) for frame in clip.frames[::-1]], clip.times_s)
    for name, frames, true, target_deg in (
        ("", clip, truth, 3.3),
        (", backwards and mirrored", backwards, [flip @ r @ flip for r in truth[::-1]], None),
        (", every third frame", Clip(clip.frames[::3], clip.times_s[::3]), truth[::3], None),
    ):
        ours, theirs = (errors_deg(one.rotations, true).mean() for one in _both(peer, frames))
        title = f"Mean error, BIWI sequence 19, inpainted{name}"
        yield Figure(title, float(ours), "°", target_deg, beside=f"FaceMesh {theirs:.2f}°")


def _covers(peer: FaceMeshPeer, pictures: list[Array]) -> Iterator[Figure]:
    faces, gestures = [PoseEstimator().process_still(picture)[0] for picture in pictures], 0
    for name in scenes.COVERS:
        strays_deg = []
        for picture, face in zip(pictures, faces, strict=True):
            clip = scenes.covered(picture, face, name)
            strays_deg.append([one.stray_deg for one in _both(peer, clip)])
            gestures += len(gestures_in(clip))
        ours, theirs = np.max(strays_deg, 0)
        behind = sum(own > other for own, other in strays_deg)
        beside = f"FaceMesh {theirs:.1f}°, and better on {behind} of {len(pictures)} faces"
        yield Figure(f"Furthest stray under a sliding {name}", ours, "°", theirs, beside=beside)
    yield Figure("Gestures that those covers fire", gestures, at_most=0)


def _expressions(peer: FaceMeshPeer, pictures: list[Array]) -> Iterator[Figure]:
    for name in scenes.EXPRESSIONS:
        ranges_deg = []
        for picture in pictures:
            estimator = PoseEstimator()
            estimator.process_still(picture)
            runs = _both(peer, scenes.emoted(picture, estimator.landmarks()[0], name))
            ranges_deg.append([np.ptp(one.angles_deg[:, 1]) for one in runs])
        ours, theirs = np.mean(ranges_deg, 0)
        yield Figure(
            f"Mean range of pitch under {name}", ours, "°", beside=f"FaceMesh {theirs:.1f}°"
        )


def _stills(peer: FaceMeshPeer, name: str, clip: Clip, truth: list[Array]) -> Iterator[Figure]:
    runs = _both(peer, clip, stills=True)
    ours, theirs = (100 * float((errors_deg(one.rotations, truth) <= 10).mean()) for one in runs)
    beside = f"FaceMesh {theirs:.0f}%; {runs[0].cpu_ms:.1f} ms and {runs[1].cpu_ms:.1f} ms a photo"
    yield Figure(f"Stills within 10°: {name}", ours, "%", at_least=theirs, beside=beside)


def _distances(scan: ScanHead) -> Iterator[Figure]:
    for width_px in (160, 80, 40):
        distance_mm = average_face().width_mm * VGA.focal_px / width_px
        still, _ = scenes.acted(scan, scenes.nodding(0, 1), 3, distance_mm=distance_mm)
        nod, _ = scenes.acted(scan, scenes.nodding(NOD_DEG, 2), 3, distance_mm=distance_mm)
        pitch_deg = run_default_engine(nod).angles_deg[:, 1]
        gain, _ = scenes.gain_and_lag_ms(pitch_deg, nod.times_s, NOD_DEG, 2)
        yield Figure(
            f"Pitch jitter, scan {width_px} px wide ({distance_mm / 1000:.1f} m in VGA)",
            float(run_default_engine(still).angles_deg[:, 1].std()),
            "°",
            beside=f"{gain:.2f} of a {NOD_DEG:g}° nod kept",
        )
