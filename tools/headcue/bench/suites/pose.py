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
    shared_errors_deg,
)
from headcue.bench.degraded_photos import degraded_renderings
from headcue.bench.facemesh import FaceMeshPeer, within_ten_degrees
from headcue.bench.figures import Bench, Figure
from headcue.bench.labelled_photos import half_occluded
from headcue.bench.scan import ScanHead
from headcue.face.average import average_face
from headcue.pose import PoseEstimator
from headcue.synthetic.person import VGA

REAL_FACES = ("grid/lbbc2a.mpg", "answers/aslearn_nod.mp4", "other/d19.mp4", "other/pexels.mp4")
"""Their first frames are frozen, beside the rendered scan."""
NOD_DEG = 2.0
OCCLUDED_NOD_DEG = 8.0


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
        yield from _occlusions(peer, pictures)
        yield from _occluded_nods(peer, scan)
        yield from _expressions(peer, pictures)
        yield from _stills(peer, "rendered scan, degraded", *degraded_renderings(scan, 300))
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
        runs = _both(peer, frames)
        ours, theirs = (errors_deg(one.rotations, true).mean() for one in runs)
        own, other = shared_errors_deg(*runs, true)
        beside = (
            f"FaceMesh {theirs:.2f}°; on the {len(own)} of {len(true)} frames that both find, "
            f"{own.mean():.2f}° and {other.mean():.2f}°"
        )
        title = f"Mean error, BIWI sequence 19, inpainted{name}"
        yield Figure(title, float(ours), "°", target_deg, beside=beside)


def _occlusions(peer: FaceMeshPeer, pictures: list[Array]) -> Iterator[Figure]:
    faces, gestures = [PoseEstimator().process_still(picture)[0] for picture in pictures], 0
    for name in scenes.OCCLUDERS:
        deviations_deg, found = [], []
        for picture, face in zip(pictures, faces, strict=True):
            clip = scenes.occluded(picture, face, name)
            runs = _both(peer, clip)
            deviations_deg.append([one.max_deviation_deg for one in runs])
            found.append([one.found_share for one in runs])
            gestures += len(gestures_in(clip))
        ours, theirs = np.max(deviations_deg, 0)
        behind = sum(own > other for own, other in deviations_deg)
        beside = f"FaceMesh {theirs:.1f}°, and better on {behind} of {len(pictures)} faces; "
        beside += "a face in {:.0%} and {:.0%}".format(*np.mean(found, 0))
        yield Figure(f"Largest deviation under a sliding {name}", ours, "°", theirs, beside=beside)
    yield Figure("Gestures that those occluders cause", gestures, at_most=0)


def _occluded_nods(peer: FaceMeshPeer, scan: ScanHead) -> Iterator[Figure]:
    """A pose that freezes under occlusion deviates by nothing, so a nod must also come through."""
    clip, _ = scenes.acted(scan, scenes.nodding(OCCLUDED_NOD_DEG, 2), seconds=4)
    face, clear = PoseEstimator().process_still(scan.render())[0], scenes.FPS
    for half in ("lower", "left"):
        hidden = [half_occluded(frame, face, half, choice=2) for frame in clip.frames[clear:]]
        runs = _both(peer, Clip(clip.frames[:clear] + hidden, clip.times_s))
        ours, theirs = (
            scenes.gain_and_lag_ms(
                one.held.angles_deg[clear:, 1], clip.times_s[clear:], OCCLUDED_NOD_DEG, 2
            )[0]
            for one in runs
        )
        found = " and ".join(f"{one.found_share:.0%}" for one in runs)
        title = f"An {OCCLUDED_NOD_DEG:g}° nod with the face's {half} half occluded: kept"
        yield Figure(title, ours, beside=f"FaceMesh {theirs:.2f}; a face in {found}")


def _expressions(peer: FaceMeshPeer, pictures: list[Array]) -> Iterator[Figure]:
    for name in scenes.EXPRESSIONS:
        ranges_deg = []
        for picture in pictures:
            estimator = PoseEstimator()
            estimator.process_still(picture)
            runs = _both(peer, scenes.with_expression(picture, estimator.landmarks()[0], name))
            ranges_deg.append([np.ptp(one.angles_deg[:, 1]) for one in runs])
        ours, theirs = np.mean(ranges_deg, 0)
        yield Figure(
            f"Mean range of pitch under {name}", ours, "°", beside=f"FaceMesh {theirs:.1f}°"
        )


def _stills(peer: FaceMeshPeer, name: str, clip: Clip, truth: list[Array]) -> Iterator[Figure]:
    yield within_ten_degrees(name, *_both(peer, clip, stills=True), truth)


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
