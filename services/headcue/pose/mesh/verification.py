"""Whether a detector's box holds a face.

Each network alone takes some hands and printed shirts for faces, and the landmark network alone
misses many masks and profiles. Their mistakes seldom repeat in another crop or another network.
"""

from headcue.arrays import Array
from headcue.face.average import average_face
from headcue.face.networks.detector import Box
from headcue.face.networks.landmarks import LandmarkResult
from headcue.face.networks.stills import LIKELY_SCORE, MIN_PRESENCE, PhotoFinder
from headcue.geometry.camera import Camera


def verified(
    finder: PhotoFinder, image: Array, camera: Camera, box: Box, first: LandmarkResult
) -> LandmarkResult | None:
    """The landmarks, if that network sees a face twice running, or else both detectors do.

    `first` is its result in `box`. Each further pass is recentred, and mirrors the last.
    """
    passes = [first]
    while len(passes) < 2 or (len(passes) == 2 and not _is_seen(first) and _is_seen(passes[1])):
        mirror = None if passes[-1].mirrored else average_face().mirror
        passes.append(finder.network.infer(image, camera, passes[-1].box, mirror))
    if all(map(_is_seen, passes[-2:])):
        return passes[-1]
    closer = (finder.search.face_at(image, box, far=far) for far in (False, True))
    if _is_likely(box) and all(map(_is_likely, closer)):
        best = max(passes, key=lambda result: result.presence)
        return best._replace(presence=MIN_PRESENCE)
    return None


def _is_likely(box: Box | None) -> bool:
    return box is not None and box.score > LIKELY_SCORE


def _is_seen(result: LandmarkResult) -> bool:
    return result.presence > MIN_PRESENCE
