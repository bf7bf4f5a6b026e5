"""The mesh engine: starts a track for each new face, and ends those that are lost."""

from headcue.arrays import Array
from headcue.config.pose import PoseSettings
from headcue.face.average import average_face
from headcue.face.engine import Engine, to_face
from headcue.face.identities import Identities
from headcue.face.networks.detector import Box
from headcue.face.networks.fetch import fetch_networks
from headcue.face.networks.stills import MIN_PRESENCE, PhotoFinder
from headcue.face.resize import Resize
from headcue.geometry.camera import Camera
from headcue.messages.pose import Face
from headcue.pose.mesh.schedule import REFRESH_S
from headcue.pose.mesh.search import FaceSearch
from headcue.pose.mesh.track import MeshTrack


class MeshEngine(Engine):
    def __init__(self, settings: PoseSettings):
        self.triangles = average_face().triangles
        self._max_faces = settings.max_faces
        self._finder = PhotoFinder(fetch_networks(settings.models_dir))
        self._search = FaceSearch(self._finder.search)
        self._identities = Identities()
        self._tracks: dict[int, MeshTrack] = {}
        self._camera: Camera | None = None
        self._time_s = 0.0

    def _follow(self, image: Array, time_s: float, camera: Camera) -> list[Face]:
        if camera != self._camera or not 0 <= time_s - self._time_s <= REFRESH_S:
            self._start_over(time_s)
        self._camera, self._time_s = camera, time_s
        for face_id, track in list(self._tracks.items()):
            if not track.follow(image, time_s) or self._duplicates(face_id):
                del self._tracks[face_id]
                self._identities.release(face_id, track.box, time_s)
                self._search.note_lost(track.box, time_s)
        count = len(self._tracks)
        if count < self._max_faces and self._search.is_due(time_s, tracking=count > 0):
            tracked = [track.box for track in self._tracks.values()]
            for box in self._search.search(image, time_s, tracked)[: 2 * self._max_faces]:
                self._start_track(image, camera, box)
        return self._faces(camera)

    def _resize(self, image: Array, resize: Resize) -> None:
        if self._camera is None:
            return  # the tracks are a photo's
        self._camera = resize.after
        self._identities.resize(resize)
        self._search.reset()
        for face_id, track in list(self._tracks.items()):
            if track.measured:
                track.resize(image, resize)
            else:
                self._identities.release(face_id, resize.box(track.box), self._time_s)
                del self._tracks[face_id]

    def process_still(self, image: Array, camera: Camera) -> list[Face]:
        network = self._finder.network
        self._tracks = {
            face_id: MeshTrack(network, image, camera, 0.0, landmarks.box)
            for face_id, landmarks in enumerate(self._finder.find(image, camera, self._max_faces))
        }
        self._camera = None
        return self._faces(camera)

    def landmarks(self) -> dict[int, Array]:
        return {i: track.points_px() for i, track in self._measured().items()}

    def _measured(self) -> dict[int, MeshTrack]:
        """A hidden face keeps its track and its id, but has no pose to report."""
        return {face_id: track for face_id, track in self._tracks.items() if track.measured}

    def _faces(self, camera: Camera) -> list[Face]:
        return [
            to_face(face_id, track.pose, camera, track.confidence)
            for face_id, track in self._measured().items()
        ]

    def _start_over(self, time_s: float) -> None:
        """Drop every track. A face that is found again in the same place keeps its id."""
        for face_id, track in self._tracks.items():
            self._identities.release(face_id, track.box, time_s)
        self._tracks = {}
        self._search.reset()

    def _is_tracked(self, box: Box) -> bool:
        return any(box.overlaps(track.box) for track in self._tracks.values())

    def _duplicates(self, face_id: int) -> bool:
        """When one person passes another, both tracks may end up on the nearer face."""
        track = self._tracks[face_id]
        return any(
            other is not track
            and (other.measured, other.confidence) >= (track.measured, track.confidence)
            and track.box.overlaps(other.box)
            for other in self._tracks.values()
        )

    def _start_track(self, image: Array, camera: Camera, box: Box) -> None:
        if len(self._tracks) < self._max_faces and not self._is_tracked(box):
            if self._tracks:  # the image's rotation is known from them
                landmarks = self._finder.network.infer(image, camera, box)
            else:
                landmarks = self._finder.infer_upright(
                    image, camera, box, self._finder.search.turns
                )
            if landmarks.presence > MIN_PRESENCE and not self._is_tracked(landmarks.box):
                track = MeshTrack(self._finder.network, image, camera, self._time_s, landmarks.box)
                self._tracks[self._identities.claim(track.box, self._time_s)] = track
                self._search.note_found(track.box)
