"""The initializer and the tracker as one pose engine. In video it follows one face."""

import functools
import itertools
import math
from collections.abc import Callable
from pathlib import Path

import numpy as np

from headcue.arrays import Array
from headcue.config.settings import Settings
from headcue.face.engine import Engine, to_face
from headcue.face.fit import HeadPose
from headcue.face.identities import Identities
from headcue.face.networks.detector import Box
from headcue.face.networks.fetch import fetch_networks
from headcue.face.networks.rotated_search import OTHER_TURNS, RotatedSearch
from headcue.face.networks.stills import LIKELY_SCORE
from headcue.face.resize import Resize
from headcue.geometry.camera import Camera
from headcue.messages.pose import Face
from headcue.tracker.initializer import MINIMAL, QUICK, THOROUGH, Budget, Initializer, MeshFit
from headcue.tracker.mesh import ACTION_UNITS, SHAPE_UNITS, Mesh, load_mesh
from headcue.tracker.texture import TextureModel, load_texture
from headcue.tracker.track import AppearanceTrack, Patches

MIN_CONFIDENCE = 0.5
"""A fit needs this to start a track, or to confirm a box with a low detector score."""
UPRIGHT_CONFIDENCE = 0.8
"""A face that is fitted in the wrong quarter turn stays below this."""
MIN_BOX_PX = 12.0
MAX_GAP_S = 0.5
"""After a longer gap between frames, the face is searched for anew."""
SEARCH_S, REACQUIRE_SEARCH_S, REACQUIRE_S = 0.2, 0.06, 0.5
"""The usual interval between searches, the interval just after a loss, and how long that lasts."""
MAX_BACKOFF_S = 1.0
"""False detections back the search off to this interval: a fit costs 30 tracked frames."""
MAX_TRIES = 2
"""Boxes fitted in one search."""


class TrackerEngine(Engine):
    def __init__(self, mesh: Mesh, texture: TextureModel, networks: Path, max_faces: int):
        self._mesh, self._max_faces, self.triangles = mesh, max_faces, mesh.triangles
        self._initializer, self._patches = Initializer(texture), Patches(mesh)
        self._rotated = RotatedSearch(networks)
        self._upright_searches: list[Callable[[Array], list[Box]]] = [
            functools.partial(self._rotated.upright, far=far) for far in (True, False)
        ]
        self._searches = itertools.cycle([*self._upright_searches, self._rotated.next_rotation])
        self._identities, self._face_id = Identities(), 0
        self._track: AppearanceTrack | None = None
        self._last_box: Box | None = None
        self._searched_s = self._lost_s = -math.inf
        self._pause_s, self._false_detections = SEARCH_S, 0
        self._reported: dict[int, tuple[Camera, HeadPose, Array, Array]] = {}

    def _follow(self, image: Array, time_s: float, camera: Camera) -> list[Face]:
        self._reported, self.left_out = {}, 0
        if track := self._track:
            box, elapsed_s = track.box, time_s - track.time_s
            continuous = 0 <= elapsed_s <= MAX_GAP_S
            if not (continuous and track.follow(image, max(time_s, track.time_s + 1e-4))):
                self._identities.release(self._face_id, box, min(track.time_s, time_s))
                self._track, self._last_box = None, box
                self._rotated.note_upright(box)
                self._lost_s, self._searched_s = time_s, -math.inf
        if not (track := self._track or self._search(image, time_s, camera)):
            return []
        self._track, fit = track, MeshFit(track.pose, track.shape, track.confidence)
        return [self._face(self._face_id, fit, track.actions, camera)]

    def _resize(self, image: Array, resize: Resize) -> None:
        self._identities.resize(resize)
        self._last_box, self._searched_s = self._last_box and resize.box(self._last_box), -math.inf
        if self._track:
            self._track.resize(image, resize)

    def process_still(self, image: Array, camera: Camera) -> list[Face]:
        self._reported = {}
        fits: list[MeshFit] = []
        for turns, found in self._rotated.each_rotation(image):
            boxes = _distinct(found)[: 2 * self._max_faces]
            tried = [self._fit(image, camera, box, THOROUGH) for box in boxes]
            likely = [fit for fit in tried if fit.confidence > MIN_CONFIDENCE]
            if any(fit.confidence > UPRIGHT_CONFIDENCE for fit in likely):
                fits = likely
                break
            if not turns and boxes:  # in a photo, an uncertain pose is better than none
                fits = likely or (tried[:1] if boxes[0].score > LIKELY_SCORE else [])
        self.left_out = max(len(fits) - self._max_faces, 0)
        fits.sort(key=lambda fit: fit.pose.position_mm[2])
        return [self._face(n, fit, None, camera) for n, fit in enumerate(fits[: self._max_faces])]

    def landmarks(self) -> dict[int, Array]:
        return {
            face_id: camera.project(pose.to_camera(self._mesh.deformed(shape, actions)))
            for face_id, (camera, pose, shape, actions) in self._reported.items()
        }

    def _fit(self, image: Array, camera: Camera, box: Box, budget: Budget) -> MeshFit:
        """Upright, unless a rotated fit is confident: the detectors also fire on rotated faces."""
        upright = self._initializer.fit(image, camera, box._replace(angle_rad=0), budget)
        if upright.confidence < UPRIGHT_CONFIDENCE and box.score > LIKELY_SCORE:
            for turns in OTHER_TURNS:
                turned = box._replace(angle_rad=turns * math.pi / 2)
                other = self._initializer.fit(image, camera, turned, QUICK)
                if other.confidence > UPRIGHT_CONFIDENCE:
                    return other
        return upright

    def _search(self, image: Array, time_s: float, camera: Camera) -> AppearanceTrack | None:
        """For the face that was just lost, or else the largest."""
        pause_s = REACQUIRE_SEARCH_S if 0 <= time_s - self._lost_s < REACQUIRE_S else self._pause_s
        if 0 <= time_s - self._searched_s < pause_s:
            return None
        first = self._searched_s == -math.inf
        self._searched_s, self._pause_s, last = time_s, SEARCH_S, self._last_box
        for search in self._upright_searches if first else [next(self._searches)]:
            boxes = _distinct(search(image))
            boxes.sort(key=lambda b: (not (last and b.overlaps(last)), -b.size_px * b.score))
            for box in boxes[:MAX_TRIES]:
                fit = self._initializer.fit(image, camera, box._replace(angle_rad=0), MINIMAL)
                if fit.confidence < 1:
                    fit = self._fit(image, camera, box, QUICK)
                if fit.confidence > MIN_CONFIDENCE:
                    track = AppearanceTrack(
                        self._patches, self._initializer, fit, image, camera, time_s
                    )
                    self._face_id = self._identities.claim(track.box, time_s)
                    self._false_detections = 0
                    return track
                self._false_detections += 1
                self._pause_s = min(SEARCH_S * self._false_detections, MAX_BACKOFF_S)
        return None

    def _face(self, face_id: int, fit: MeshFit, actions: Array | None, camera: Camera) -> Face:
        amounts = np.zeros(len(ACTION_UNITS)) if actions is None else actions
        self._reported[face_id] = (camera, fit.pose, fit.shape, amounts)
        units = {"shape": dict(zip(SHAPE_UNITS, fit.shape.tolist(), strict=True))}
        if actions is not None:
            units["actions"] = dict(zip(ACTION_UNITS, actions.tolist(), strict=True))
        return to_face(face_id, fit.pose, camera, fit.confidence).model_copy(update=units)


def _distinct(found: list[Box]) -> list[Box]:
    """Non-maximum suppression of boxes that come best score first."""
    boxes: list[Box] = []
    for box in found:
        if box.size_px >= MIN_BOX_PX and not any(box.overlaps(other) for other in boxes):
            boxes.append(box)
    return boxes


def create_engine(settings: Settings) -> TrackerEngine:
    mesh, texture = load_mesh(settings.tracker.mesh), load_texture(settings.tracker.texture_model)
    networks = fetch_networks(settings.pose.models_dir)
    return TrackerEngine(mesh, texture, networks, settings.pose.max_faces)
