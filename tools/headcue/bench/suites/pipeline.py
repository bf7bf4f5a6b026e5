"""What `Pipeline` costs beyond `PoseEstimator`, on the same frames."""

import time
from collections.abc import Iterator

import cv2

from headcue.bench.accuracy import load_clip
from headcue.bench.figures import Bench, Figure
from headcue.bench.live_stack import FULL_HD_PX, VGA_PX, film
from headcue.pipeline import Pipeline
from headcue.pose import PoseEstimator

CLIPS = ("talking/demo01_01", "talking/podcast04_01", "silent/quiet03_02", "answers/aslearn_shake")
ROUNDS = 5


def run(bench: Bench) -> Iterator[Figure]:
    cv2.setNumThreads(1)
    paths = {name: bench.data(f"videos/{name}.mp4") for name in CLIPS}
    paths["VGA, one face"] = film(bench, [1], VGA_PX, 30)
    paths["1080p, four faces"] = film(bench, [4], FULL_HD_PX, 10)
    for name, path in paths.items():
        clip = load_clip(path)
        costs_s: tuple[list[float], list[float]] = [], []
        for _ in range(ROUNDS):
            makers: tuple[PoseEstimator | Pipeline, ...] = PoseEstimator(), Pipeline()
            for maker, rounds_s in zip(makers, costs_s, strict=True):
                began_s = time.thread_time()
                for image, time_s in zip(clip.frames, clip.times_s, strict=True):
                    maker.process(image, time_s)
                rounds_s.append(time.thread_time() - began_s)
        alone_ms, whole_ms = (1000 * min(each) / len(clip.frames) for each in costs_s)
        beside = f"{whole_ms:.2f} ms a frame against {alone_ms:.2f}"
        yield Figure(f"Pipeline's CPU: {name}", whole_ms / alone_ms, "×", 1.1, beside=beside)
