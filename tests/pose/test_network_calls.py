"""The engine is cheap because it seldom runs a network. Counts, unlike timings, are repeatable."""

from collections import Counter

import pytest

from headcue.bench import scenes
from headcue.bench.accuracy import load_clip
from headcue.bench.accuracy import run_default_engine as follow
from headcue.face.networks.detector import FaceDetector
from headcue.face.networks.landmarks import LandmarkNetwork


@pytest.fixture
def calls(monkeypatch):
    counts = Counter()

    def count(network, method):
        original = getattr(network, method)

        def counted(*arguments, **options):
            counts[network] += 1
            return original(*arguments, **options)

        monkeypatch.setattr(network, method, counted)

    count(FaceDetector, "find")
    count(LandmarkNetwork, "infer")
    return counts


def test_a_still_face_needs_no_network_once_it_is_found(person, calls):
    clip = scenes.frozen(person.render(), 3)
    follow(scenes.frozen(person.render(), 0.04))
    to_find_it = calls.copy()
    calls.clear()
    assert follow(clip).found_share == 1
    assert calls == to_find_it


@pytest.mark.parametrize(
    ("name", "inferences_a_frame", "windows_a_frame"),
    [
        ("videos/grid/bbaf2n.mpg", 0.06, 0.08),
        ("videos/answers/aslearn_shake.mp4", 0.2, 0.3),
        ("biwi/head_turns.mp4", 0.3, 0.13),
    ],
)
def test_the_networks_run_on_a_small_share_of_frames(
    data, calls, name, inferences_a_frame, windows_a_frame
):
    clip = load_clip(data / name)
    assert follow(clip).found_share == 1
    assert 0 < calls[LandmarkNetwork] <= inferences_a_frame * len(clip.frames)
    assert 0 < calls[FaceDetector] <= windows_a_frame * len(clip.frames)
