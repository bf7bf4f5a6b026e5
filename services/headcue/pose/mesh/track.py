"""One face, tracked from frame to frame until it is lost."""

import math

import numpy as np

from headcue.arrays import Array
from headcue.face.alignment.pyramid import Pyramid
from headcue.face.alignment.solver import POSE, POSITION, Z_MM, extrapolate, to_parameters, to_pose
from headcue.face.average import average_face
from headcue.face.fit import HeadPose, fit_pose
from headcue.face.networks.detector import Box
from headcue.face.networks.landmarks import LandmarkResult, box_around
from headcue.face.networks.stills import MIN_PRESENCE, PhotoFinder
from headcue.face.resize import Resize
from headcue.geometry.angles import angle_between_deg
from headcue.geometry.camera import Camera
from headcue.pose.mesh.aligner import AlignmentResult, FrameAligner, pyramid_at, shrink_factor
from headcue.pose.mesh.fusion import PoseFilter
from headcue.pose.mesh.keyframe import GAIN, KeyFrame
from headcue.pose.mesh.occlusion import Occlusion
from headcue.pose.mesh.sample_points import sample_points
from headcue.pose.mesh.schedule import REFRESH_S, Schedule
from headcue.pose.mesh.viewpoint import facing

MOMENTUM = 0.7
"""The share of the last frame's velocity that predicts the next."""
LOST_COST = 0.62
MIN_GAIN = 0.5
"""Alignment has failed at a higher cost, or at a lower gain: a gain of 0 fits any flat surface."""
HIDDEN_SHARE = 0.4
"""With less than this share in view, a face is hidden if alignment or the network fails on it.
Its key frame is kept for `REFRESH_S`, so that the pose does not jump when it is uncovered."""
PROFILE_DEG = 40.0
"""Beyond this angle from frontal, the network may miss a face that is there."""
MAX_UNCONFIRMED_S = 10.0
"""Alignment alone carries a profile or a masked face for at most this long."""


class MeshTrack:
    pose: HeadPose
    confidence: float
    _measured_s: float
    _aligner: FrameAligner
    _result: AlignmentResult
    _before: Array
    """The parameters of the frame before the last."""

    def __init__(
        self, finder: PhotoFinder, image: Array, camera: Camera, time_s: float,
        landmarks: LandmarkResult,
    ):  # fmt: skip
        self._finder, self._camera = finder, camera
        self._mirror_next = not landmarks.mirrored
        self._time_s, self._elapsed_s = time_s, math.inf
        self._size_mm = float(np.ptp(average_face().shape_mm, axis=0).max())
        self._restart(image, landmarks)

    @property
    def measured(self) -> bool:
        """Whether `pose` comes from the last frame. If not, the face is hidden."""
        return self._measured_s == self._time_s

    @property
    def box(self) -> Box:
        right_x, _, _, right_y, *_, x, y, z = self._result.parameters[:POSE].tolist()
        scale, (axis_u, axis_v) = self._camera.focal_px / z, self._camera.centre_px
        angle_rad = math.atan2(right_y, right_x)
        return Box(axis_u + x * scale, axis_v + y * scale, self._size_mm * scale, angle_rad)

    def points_px(self) -> Array:
        """The landmarks of the last inference, moved with the head."""
        pose = to_pose(self._result.parameters)
        return self._camera.project(pose.to_camera(self._aligner.key.landmarks_mm))

    def follow(self, image: Array, time_s: float) -> bool:
        """Whether the track goes on, which it may do while the face is hidden."""
        last, elapsed_s = self._result, time_s - self._time_s
        mostly_hidden = not self.measured or last.occlusion.visible_share < HIDDEN_SHARE
        # A long gap between frames is not extrapolated over in full.
        momentum = (
            0.0 if last.occlusion.occluded else MOMENTUM * min(elapsed_s / self._elapsed_s, 2)
        )
        self._time_s, self._elapsed_s = time_s, elapsed_s or math.inf
        predicted = extrapolate(self._before, last.parameters, momentum)
        result, pyramid = self._aligner.align(image, predicted, last.occlusion)
        awaited = time_s - self._measured_s < REFRESH_S
        if _has_failed(result):
            if awaited and mostly_hidden:
                return True
            if landmarks := self._infer_in_place(image):
                self._restart(image, landmarks)
            return landmarks is not None
        if result.occlusion.visible_share < HIDDEN_SHARE and not self._infer_in_place(image):
            return awaited  # what still matches may be the occluder
        self._before, self._result, self._measured_s = last.parameters, result, time_s
        key, was, pose = (
            self._aligner.key.pose,
            to_pose(last.parameters),
            to_pose(result.parameters),
        )
        stale = result.occlusion.occluded and time_s - self._confirmed_s > MAX_UNCONFIRMED_S
        confirmed = self._confirmed_s == self._key_s and not stale
        if self._schedule.wants_key(time_s, key, was, pose, result.occlusion, confirmed):
            self._filter.predict(angle_between_deg(key.rotation, pose.rotation), result.occlusion)
            if not self._renew_key(image, pyramid):
                return False
            estimate = self._aligner.key.pose
        else:
            estimate = pose
        turned_deg = angle_between_deg(was.rotation, pose.rotation)
        self.pose = self._filter.published(estimate, turned_deg, elapsed_s)
        return True

    def resize(self, image: Array, resize: Resize) -> None:
        """Make `image`, the last frame at another size, the key frame. The rotation is kept."""
        self._camera, (parameters, occlusion) = resize.after, self._result
        pose = HeadPose(to_pose(parameters).rotation, resize.position(parameters[POSITION]))
        clear = occlusion.clear if occlusion.occluded else None
        self._set_key(image, None, pose, self._aligner.key.landmarks_mm, clear)
        self._before = self._result.parameters

    def _infer_in_place(self, image: Array) -> LandmarkResult | None:
        mirror = average_face().mirror if self._mirror_next else None
        self._mirror_next = not self._mirror_next
        box = box_around(self.points_px())
        landmarks = self._finder.network.infer(image, self._camera, box, mirror)
        return landmarks if landmarks.presence > MIN_PRESENCE else None

    def _confirm(self, landmarks: LandmarkResult) -> tuple[HeadPose, Array]:
        """Note that the network saw a face. Returns its pose, and its landmarks in camera axes."""
        self.confidence, self._confirmed_s = landmarks.presence, self._time_s
        return fit_pose(landmarks, average_face().shape_mm, average_face().weights)

    def _restart(self, image: Array, landmarks: LandmarkResult) -> None:
        self.pose, points_mm = self._confirm(landmarks)
        self._filter, self._schedule = PoseFilter(self.pose), Schedule(self._time_s)
        self._set_key(image, None, self.pose, self.pose.to_head(points_mm), None)
        self._before, self._measured_s = self._result.parameters, self._time_s

    def _renew_key(self, image: Array, pyramid: Pyramid) -> bool:
        """Make this frame the key frame, and return whether there is still a face."""
        occlusion, landmarks_mm = self._result.occlusion, self._aligner.key.landmarks_mm
        aligned = pose = to_pose(self._result.parameters)
        if self._schedule.wants_inference(self._filter.sd_deg):
            if landmarks := self._infer_in_place(image):
                measured, points_mm = self._confirm(landmarks)
                pose = self._filter.update(aligned, measured, occlusion)
                landmarks_mm = pose.to_head(points_mm)
            elif self._may_be_missed(image, aligned):
                self.confidence = MIN_PRESENCE
            else:
                return False
        clear = occlusion.clear if occlusion.occluded else None
        self._set_key(image, pyramid, pose, landmarks_mm, clear)
        was = to_pose(self._before)  # correct the last pose too, so that the velocity is unchanged
        rotation = was.rotation @ aligned.rotation.T @ pose.rotation
        was = HeadPose(rotation, was.position_mm - aligned.position_mm + pose.position_mm)
        self._before = to_parameters(was, self._before[POSE:])
        return True

    def _may_be_missed(self, image: Array, pose: HeadPose) -> bool:
        """Whether a face is here although the network sees none: a profile, or one that a
        detector sees, such as a masked one.

        An occlusion alone is no excuse: alignment may be following the occluder.
        """
        box = self.box
        in_view = 0 <= box.u_px < self._camera.width and 0 <= box.v_px < self._camera.height
        profile = 0 < facing(pose) < math.cos(math.radians(PROFILE_DEG))
        recent = self._time_s - self._confirmed_s < MAX_UNCONFIRMED_S
        if not (in_view and recent):
            return False
        search = self._finder.search
        return profile or any(search.face_at(image, box, far=far) for far in (False, True))

    def _set_key(
        self,
        image: Array,
        pyramid: Pyramid | None,
        pose: HeadPose,
        landmarks_mm: Array,
        clear: Array | None,
    ) -> None:
        step = shrink_factor(self._camera, pose)
        if pyramid is None or step != self._aligner.step:
            pyramid = pyramid_at(image, self._camera, pose.position_mm, step)
        clear = np.ones(len(sample_points().nonrigid), np.float32) if clear is None else clear
        key = KeyFrame(pyramid, pose, landmarks_mm, clear)
        self._aligner, self._key_s = FrameAligner(self._camera, key, step), self._time_s
        self._result = AlignmentResult(key.parameters, Occlusion.at_key_frame(clear))


def _has_failed(result: AlignmentResult) -> bool:
    plausible = result.parameters[Z_MM] > 0 and result.parameters[GAIN] > MIN_GAIN
    return not plausible or result.occlusion.visible_cost > LOST_COST
