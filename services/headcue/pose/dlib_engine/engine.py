"""The dlib engine: face search, tracking by detection, and a pose for each face."""

import math

import cv2

from headcue.arrays import Array
from headcue.config.pose import PoseSettings
from headcue.face.engine import Engine, to_face
from headcue.face.identities import Identities
from headcue.face.left_out import displaced_by
from headcue.face.networks.detector import Box
from headcue.face.resize import Resize
from headcue.geometry.camera import Camera
from headcue.messages.pose import Face
from headcue.pose.dlib_engine.features import NormalisedLandmarks
from headcue.pose.dlib_engine.landmarks import MIN_SCORE, DlibLandmarks, Landmarker
from headcue.pose.dlib_engine.svr import SHIPPED, PoseSvr
from headcue.pose.search_rate import IDLE_INTERVAL_S, TRACKING_INTERVAL_S

SEARCH_SIDE_PX = 1024
"""The search size. It finds faces of a thirteenth of the picture's long side."""
STILL_SEARCHES = ((1024, 0.0), (1024, 0.6), (1024, -0.6), (160, 0.0), (1800, 0.0))
"""Long side in pixels and tilt in radians, tried on a photo until one finds a face."""


class DlibEngine(Engine):
    def __init__(self, settings: PoseSettings):
        self._landmarker = Landmarker(settings.dlib_predictor)
        self._svr = PoseSvr.load(settings.svr_model or SHIPPED)
        self._max_faces = settings.max_faces
        self._identities = Identities()
        self._seen: dict[int, DlibLandmarks] = {}
        self._lost: list[tuple[float, Box]] = []
        self._searched_s = -math.inf
        self._camera: Camera | None = None
        self._time_s = 0.0

    def _follow(self, image: Array, time_s: float, camera: Camera) -> list[Face]:
        grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
        if self._camera is None:
            self._seen = {}  # a photo's faces have no ids to carry on
        if camera != self._camera or time_s < self._time_s:
            self._searched_s, self._lost = -math.inf, []
        self._camera, self._time_s = camera, time_s
        followed, self._seen = self._seen, {}
        for face_id, last in followed.items():
            if landmarks := self._infer(grey, last.box):
                self._seen[face_id] = landmarks
            else:
                self._identities.release(face_id, last.box, time_s)
                self._lost.append((time_s, last.box))
        self._lost = [
            (lost_s, box)
            for lost_s, box in self._lost[-self._max_faces :]
            if time_s - lost_s < TRACKING_INTERVAL_S
            and (lost_s == time_s or not self._start_track(grey, box))
        ]
        wait_s = TRACKING_INTERVAL_S if self._seen else IDLE_INTERVAL_S
        if time_s - self._searched_s >= wait_s:
            self._searched_s, boxes = time_s, self._search(grey, SEARCH_SIDE_PX)
            for box in boxes:
                self._make_room(box)
                self._start_track(grey, box)
            self._count_left_out(boxes)
        return self._faces(camera)

    def _resize(self, image: Array, resize: Resize) -> None:
        self._identities.resize(resize)
        self._seen = {i: seen._replace(box=resize.box(seen.box)) for i, seen in self._seen.items()}

    def process_still(self, image: Array, camera: Camera) -> list[Face]:
        grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
        self._seen, self._camera = {}, None
        for side_px, angle_rad in STILL_SEARCHES:
            for box in (boxes := self._search(grey, side_px, angle_rad)):
                if landmarks := self._infer_new(grey, box):
                    self._seen[len(self._seen)] = landmarks
            self._count_left_out(boxes)
            if self._seen:
                break
        found = sorted(self._seen.values(), key=lambda landmarks: -landmarks.box.size_px)
        self._seen = dict(enumerate(found))
        return self._faces(camera)

    def landmarks(self) -> dict[int, Array]:
        return {face_id: landmarks.points_px for face_id, landmarks in self._seen.items()}

    def _search(self, grey: Array, side_px: int, angle_rad: float = 0.0) -> list[Box]:
        """Largest first."""
        boxes = self._landmarker.search(grey, side_px, angle_rad)
        return sorted(boxes, key=lambda box: -box.size_px)

    def _make_room(self, box: Box) -> None:
        """Let the furthest face go, if there is no room for this one, which is nearer."""
        if len(self._seen) == self._max_faces and not self._is_seen(box):
            furthest = displaced_by(box, {i: seen.box for i, seen in self._seen.items()})
            if furthest is not None:
                self._identities.release(furthest, self._seen.pop(furthest).box, self._time_s)

    def _count_left_out(self, boxes: list[Box]) -> None:
        full = len(self._seen) == self._max_faces
        self.left_out = sum(full and not self._is_seen(box) for box in boxes)

    def _infer(self, grey: Array, box: Box) -> DlibLandmarks | None:
        """The face there, unless it is one that this frame already has."""
        landmarks = self._landmarker.infer(grey, box)
        return None if landmarks is None or self._is_seen(landmarks.box) else landmarks

    def _is_seen(self, box: Box) -> bool:
        return any(box.overlaps(other.box) for other in self._seen.values())

    def _infer_new(self, grey: Array, box: Box) -> DlibLandmarks | None:
        """A new face, if there is room. The first inference only places the second's crop."""
        if len(self._seen) >= self._max_faces or self._is_seen(box):
            return None
        first = self._infer(grey, box)
        return first and (self._infer(grey, first.box) or first)

    def _start_track(self, grey: Array, box: Box) -> bool:
        landmarks = self._infer_new(grey, box)
        if landmarks:
            self._seen[self._identities.claim(landmarks.box, self._time_s)] = landmarks
        return landmarks is not None

    def _faces(self, camera: Camera) -> list[Face]:
        faces = []
        for face_id, landmarks in sorted(self._seen.items()):
            normalised = NormalisedLandmarks.of(landmarks.points_px, camera)
            pose = normalised.pose(*self._svr.predict(normalised.features()).tolist())
            # A detector score of 0 gives 0.5, and the least that is kept gives 0.12.
            confidence = (1 + math.tanh(landmarks.box.score / -MIN_SCORE)) / 2
            faces.append(to_face(face_id, pose, camera, confidence))
        return faces
