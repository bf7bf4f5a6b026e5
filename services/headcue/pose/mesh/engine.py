"""The mesh engine: starts a track for each new face, and ends those that are lost."""

import itertools

from headcue.arrays import Array
from headcue.config.pose import PoseSettings
from headcue.face.average import average_face
from headcue.face.engine import Engine, to_face
from headcue.face.identities import Identities
from headcue.face.left_out import displaced_by
from headcue.face.networks.detector import Box
from headcue.face.networks.fetch import fetch_networks
from headcue.face.networks.landmarks import LandmarkResult
from headcue.face.networks.rotated_search import quarter_turns
from headcue.face.networks.stills import PhotoFinder
from headcue.face.resize import Resize
from headcue.geometry.camera import Camera
from headcue.messages.pose import Face
from headcue.pose.mesh.fine_search import FineSearch
from headcue.pose.mesh.schedule import REFRESH_S
from headcue.pose.mesh.search import FaceSearch
from headcue.pose.mesh.track import MeshTrack
from headcue.pose.mesh.verification import verified


class MeshEngine(Engine):
    _search: FaceSearch

    def __init__(self, settings: PoseSettings):
        self.triangles = average_face().triangles
        self._max_faces = settings.max_faces
        self._finder = PhotoFinder(fetch_networks(settings.models_dir))
        self._identities = Identities()
        self._tracks: dict[int, MeshTrack] = {}
        self._waiting: list[tuple[float, Box]] = []
        """Faces without a track, and when the network last saw each. The oldest is first."""
        self._found: list[LandmarkResult] = []
        """The new faces of the frame in hand."""
        self._camera: Camera | None = None
        self._time_s = 0.0

    def _follow(self, image: Array, time_s: float, camera: Camera) -> list[Face]:
        if camera != self._camera or not 0 <= time_s - self._time_s <= REFRESH_S:
            self._start_over(time_s, camera)
        self._camera, self._time_s = camera, time_s
        for face_id, track in list(self._tracks.items()):
            if not track.follow(image, time_s):
                self._search.note_lost(self._end_track(face_id), time_s)
        if len(self._tracks) > 1:
            self._end_duplicates()
        if self._waiting and time_s - self._waiting[0][0] > REFRESH_S:
            self._consider(image, camera, self._waiting.pop(0)[1])
        if self._search.is_due(time_s, tracking=bool(self._tracks)):
            for box in self._search.search(image, time_s, self._known):
                self._consider(image, camera, box)
        if self._found:
            self._start_tracks(image, camera)
        self.left_out = len(self._waiting)
        return self._faces(camera)

    def _resize(self, image: Array, resize: Resize) -> None:
        if self._camera is None:
            return  # the tracks are a photo's
        for face_id, track in list(self._tracks.items()):
            if track.measured:
                track.resize(image, resize)
            else:
                self._end_track(face_id)
        self._camera = resize.after
        self._identities.resize(resize)
        self._waiting = [(seen_s, resize.box(box)) for seen_s, box in self._waiting]
        self._search = FaceSearch(self._finder.search, resize.after, self._time_s)

    def process_still(self, image: Array, camera: Camera) -> list[Face]:
        finder = self._finder
        self._tracks, self._waiting, self._camera = {}, [], None
        self._found = [
            finder.network.infer(image, camera, landmarks.box, average_face().mirror)
            for landmarks in finder.find(image, camera, self._max_faces)
        ]
        finder.search.turns = quarter_turns(self._found[0].box) if self._found else 0
        fine = FineSearch(finder.search, camera.height, camera.width, 0.0)
        fine.search_all_at(0.0)
        for box in fine.search(image, 0.0, self._known):
            self._consider(image, camera, box)
        found, self._found = sorted(self._found, key=lambda landmarks: -landmarks.box.size_px), []
        self._tracks = {
            face_id: MeshTrack(finder, image, camera, 0.0, landmarks)
            for face_id, landmarks in enumerate(found[: self._max_faces])
        }
        self.left_out = len(found) - len(self._tracks)
        return self._faces(camera)

    def landmarks(self) -> dict[int, Array]:
        return {i: track.points_px() for i, track in self._tracks.items() if track.measured}

    def _faces(self, camera: Camera) -> list[Face]:
        """A hidden face keeps its track and its id, but has no pose to report."""
        return [
            to_face(face_id, track.pose, camera, track.confidence)
            for face_id, track in self._tracks.items()
            if track.measured
        ]

    def _start_over(self, time_s: float, camera: Camera) -> None:
        """Drop every track. A face that is found again in the same place keeps its id."""
        for face_id, track in self._tracks.items():
            self._identities.release(face_id, track.box, time_s)
        self._tracks, self._waiting = {}, []
        if camera != self._camera:
            self._search = FaceSearch(self._finder.search, camera, time_s)
        self._search.start(time_s)

    def _known(self) -> list[Box]:
        faces: list[MeshTrack | LandmarkResult] = [*self._tracks.values(), *self._found]
        return [face.box for face in faces] + [box for _, box in self._waiting]

    def _is_known(self, box: Box) -> bool:
        return any(box.overlaps(other) for other in self._known())

    def _end_duplicates(self) -> None:
        """When one person passes another, both tracks may end up on the nearer face."""
        tracks = self._tracks
        boxes = [(face_id, track.box) for face_id, track in tracks.items()]
        for (one, box), (other, other_box) in itertools.combinations(boxes, 2):
            if box.overlaps(other_box) and one in tracks and other in tracks:
                worse = min(one, other, key=lambda i: (tracks[i].measured, tracks[i].confidence))
                self._search.note_lost(self._end_track(worse), self._time_s)

    def _consider(self, image: Array, camera: Camera, box: Box) -> None:
        """Note the face in the box, if there is one and it is new."""
        if self._is_known(box):
            return
        finder = self._finder
        if self._tracks or self._found:  # the image's rotation is known from them
            first = finder.network.infer(image, camera, box)
        else:
            first = finder.infer_upright(image, camera, box, finder.search.turns)
        landmarks = verified(finder, image, camera, box, first)
        if landmarks and not self._is_known(landmarks.box):
            self._found.append(landmarks)

    def _start_tracks(self, image: Array, camera: Camera) -> None:
        """For the faces found in this frame, nearest first. The furthest may have to wait."""
        found, self._found = self._found, []
        for landmarks in sorted(found, key=lambda landmarks: -landmarks.box.size_px):
            self._search.note_found(landmarks.box)
            if len(self._tracks) == self._max_faces:
                followed = {face_id: track.box for face_id, track in self._tracks.items()}
                furthest = displaced_by(landmarks.box, followed)
                left = landmarks.box if furthest is None else self._end_track(furthest)
                self._waiting.append((self._time_s, left))
            if len(self._tracks) < self._max_faces:
                track = MeshTrack(self._finder, image, camera, self._time_s, landmarks)
                self._tracks[self._identities.claim(track.box, self._time_s)] = track

    def _end_track(self, face_id: int) -> Box:
        box = self._tracks.pop(face_id).box
        self._identities.release(face_id, box, self._time_s)
        return box
