"""What a frame costs the default engine."""

from collections.abc import Iterator

import cv2

from headcue.bench.accuracy import run_default_engine
from headcue.bench.cost import times_cheaper
from headcue.bench.facemesh import FaceMeshPeer
from headcue.bench.figures import Bench, Figure


def run(bench: Bench) -> Iterator[Figure]:
    cv2.setNumThreads(1)
    with FaceMeshPeer(bench) as peer:
        yield from times_cheaper(bench, peer, run_default_engine, repeats=3, in_conversation=5)
