"""How well the tracker follows a head, and at what cost, beside FaceMesh on the same frames."""

from collections.abc import Iterator
from itertools import pairwise

import cv2
import numpy as np
from scipy.signal import find_peaks
from scipy.spatial.transform import Rotation

from headcue.arrays import Array
from headcue.bench import scenes
from headcue.bench.accuracy import (
    Clip,
    Run,
    errors_deg,
    load_biwi,
    load_clip,
    run_engine,
    without_offset,
)
from headcue.bench.cost import times_cheaper
from headcue.bench.facemesh import FaceMeshPeer
from headcue.bench.figures import Bench, Figure
from headcue.bench.scan import ScanHead
from headcue.config.settings import Settings
from headcue.config.tracker import TrackerSettings
from headcue.geometry.angles import angle_between_deg, head_angles
from headcue.tracker.engine import create_engine

TURN_DEG = 20.0
"""A swing of yaw or pitch this large, from one extreme to the next, is a turn."""
LONG_S = 600


def run(bench: Bench) -> Iterator[Figure]:
    cv2.setNumThreads(1)
    scan, (biwi, truth) = ScanHead(bench.data("models3d/lee_perry_smith")), load_biwi(bench)
    candide = Settings(tracker=TrackerSettings(mesh=bench.data("models3d/candide3/candide3.wfm")))
    backwards = Clip(biwi.frames[::-1], biwi.times_s)
    with FaceMeshPeer(bench) as peer:
        for title, clip, true, settings in (
            ("BIWI sequence 19, inpainted", biwi, truth, None),
            ("The same with Candide-3", biwi, truth, candide),
            ("The same backwards", backwards, truth[::-1], None),
            ("Rendered scan", *scenes.acted(scan, _looking_around, 10), None),
        ):
            yield from _following(title, _track(clip, settings), peer.run(clip.frames), true)
        yield from _steadiness(peer, scan)
        yield from times_cheaper(bench, peer, _track, repeats=2)
    yield _drift("BIWI sequence 19, inpainted", biwi)
    yield _drift("a person talking", load_clip(bench.data("videos/grid/lbbc2a.mpg")))
    yield _drift("strong expressions", load_clip(bench.data("videos/other/d6.mp4"), 300))


def _track(clip: Clip, settings: Settings | None = None) -> Run:
    return run_engine(create_engine(settings or Settings()), clip)


def _looking_around(time_s: float) -> tuple[float, float, float]:
    yaw, pitch, roll = np.sin(np.array([1.6, 2.3, 1.0]) * time_s) * (50, 25, 12)
    return yaw, pitch, roll


def _following(title: str, ours: Run, theirs: Run, truth: list[Array]) -> Iterator[Figure]:
    own, other = (errors_deg(one.rotations, truth) for one in (ours, theirs))
    beside = f"FaceMesh {(other <= 10).mean():.0%}; means {own.mean():.1f}° and {other.mean():.1f}°"
    yield Figure(f"{title}: within 10°", 100 * (own <= 10).mean(), "%", None, 90, beside)
    own, other = (_shares_followed(one, truth) for one in (ours, theirs))
    beside = f"FaceMesh {other.min():.2f}; means {own.mean():.2f} and {other.mean():.2f}"
    yield Figure(f"{title}: least followed of {len(own)} turns", own.min(), "", None, 0.85, beside)


def _shares_followed(tracked: Run, truth: list[Array]) -> Array:
    """Of each turn: the rotation between its ends, about the true axis. A lost pose is held.

    Differences of yaw would not do: with the chin far up, the labels' yaw is mostly noise.
    """
    shares, found = [], Rotation.from_matrix(without_offset(tracked.held.rotations, truth))
    true = Rotation.from_matrix(truth)
    for angle_deg in np.array([head_angles(rotation) for rotation in truth]).T[:2]:
        extremes = [find_peaks(sign * angle_deg, prominence=TURN_DEG)[0] for sign in (1, -1)]
        for start, end in pairwise(sorted({0, *np.concatenate(extremes), len(truth) - 1})):
            if abs(angle_deg[end] - angle_deg[start]) >= TURN_DEG:
                seen, made = ((one[end] * one[start].inv()).as_rotvec() for one in (found, true))
                shares.append(seen @ made / (made @ made))
    return np.array(shares)


def _steadiness(peer: FaceMeshPeer, scan: ScanHead) -> Iterator[Figure]:
    still = scenes.frozen(scan.render(), 4)
    ours, theirs = (one.angles_deg[:, 1].std() for one in (_track(still), peer.run(still.frames)))
    yield Figure("Pitch jitter, frozen scan", ours, "°", beside=f"FaceMesh {theirs:.2f}°")
    for rate_hz in (2, 5):
        clip, _ = scenes.acted(scan, scenes.nodding(2, rate_hz), seconds=3)
        gain, lag_ms = scenes.gain_and_lag_ms(
            _track(clip).angles_deg[:, 1], clip.times_s, 2, rate_hz
        )
        yield Figure(f"A 2° nod at {rate_hz} Hz: kept", gain, beside=f"lag {lag_ms:.1f} ms")


def _drift(title: str, clip: Clip) -> Figure:
    """The clip plays forwards and backwards, so the last pass shows what the second did."""
    cycle = clip.frames + clip.frames[-2:0:-1]
    frames = cycle * -(-LONG_S * scenes.FPS // len(cycle))
    tracked = _track(Clip(frames, [index / scenes.FPS for index in range(len(frames))]))
    early, late = tracked.rotations[len(cycle) : 2 * len(cycle)], tracked.rotations[-len(cycle) :]
    pairs = [(a, b) for a, b in zip(early, late, strict=True) if a is not None and b is not None]
    apart_deg = float(np.mean([angle_between_deg(*pair) for pair in pairs]))
    beside = f"a face in {tracked.found_share:.1%}"
    return Figure(f"Drift over ten minutes: {title}", apart_deg, "°", 1, beside=beside)
