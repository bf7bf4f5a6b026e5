"""One face, followed from frame to frame until it is lost."""

import math

import numpy as np

from headcue.arrays import Array
from headcue.face.alignment.pyramid import Pyramid
from headcue.face.alignment.solver import POSE, Z_MM, extrapolate, to_parameters, to_pose
from headcue.face.average import average_face
from headcue.face.fit import HeadPose, fit_pose
from headcue.face.networks.detector import Box
from headcue.face.networks.landmarks import LandmarkNetwork, LandmarkResult, box_around
from headcue.face.networks.stills import MIN_PRESENCE
from headcue.geometry.angles import angle_between_deg
from headcue.geometry.camera import Camera
from headcue.pose.mesh.aligner import AlignmentResult, FrameAligner, pyramid_at, shrink_factor
from headcue.pose.mesh.fusion import Fusion
from headcue.pose.mesh.keyframe import KeyFrame
from headcue.pose.mesh.motion import off_frontal_deg, pose_change
from headcue.pose.mesh.occlusion import Occlusion
from headcue.pose.mesh.sample_points import DEFORMATION_SDS, sample_points
from headcue.pose.mesh.schedule import Schedule

MOMENTUM = 0.8
"""The share of the last frame's motion that is expected to go on."""
FRESH_COST = 0.11
"""What is expected of the frame after a key frame."""
LOST_COST = 0.62
MAX_ZOOM = 1.4
MIN_CONTRAST = 0.5
"""Alignment has failed if it fits worse, zooms more in a frame, or has faded the face away."""
HOLD_S = 1.5
HIDDEN_SHARE = 0.4
"""An occluded face of which less than this share is clear keeps its key frame for this long."""
OFF_CENTRE = 0.15
"""In face sizes: the network is accurate only on a face that is this near its crop's centre."""
PROFILE_DEG = 40.0
BACK_OF_HEAD_DEG = 105.0
"""Between these angles from frontal, alignment carries on where the network sees no face."""
MAX_MISSES = 2.0
PROFILE_MISS = 0.1
"""Looks in a row that see no face, before it is given up. One at a profile counts this much."""
MAX_DISAGREEMENT_DEG = 25.0
"""On a frontal face, beyond this the network is right and alignment has gone astray."""
SAME_POSE_DEG = 5.0
"""A still face that is found again this near where it was covered has not moved."""
BOX_MM = 165.0
OUTSIDE_SHARE = 0.2
"""A face has left once its centre is this share of its box beyond the picture's edge."""


class MeshTrack:
    pose: HeadPose
    confidence: float
    _aligner: FrameAligner
    _fit: AlignmentResult
    _before: Array
    """The parameters of the frame before the last."""

    def __init__(
        self, network: LandmarkNetwork, image: Array, camera: Camera, time_s: float, box: Box
    ):
        """`box` is around the landmarks of a first, unmirrored look, and not a detector's."""
        self._network, self._camera = network, camera
        self._mirror_next = True
        self._time_s, self._elapsed_s = time_s, 1.0
        self._restart(image, self._infer(image, box))

    @property
    def measured(self) -> bool:
        """Whether `pose` comes from the last frame. If not, the face is hidden."""
        return self._fit_s == self._time_s

    @property
    def box(self) -> Box:
        right_x, _, _, right_y, *_, x, y, z = self._fit.parameters[:POSE].tolist()
        scale, (axis_u, axis_v) = self._camera.focal_px / z, self._camera.centre_px
        angle_rad = math.atan2(right_y, right_x)
        return Box(axis_u + x * scale, axis_v + y * scale, BOX_MM * scale, angle_rad)

    def points_px(self) -> Array:
        """The landmarks of the network's last look, moved with the head."""
        pose = to_pose(self._fit.parameters)
        return self._camera.project(pose.to_camera(self._aligner.key.landmarks_mm))

    def follow(self, image: Array, time_s: float) -> bool:
        """Whether the track goes on, which it may do while the face is hidden."""
        last, elapsed_s = self._fit, time_s - self._time_s
        momentum = (
            0.0 if last.occlusion.occluded else MOMENTUM * min(elapsed_s / self._elapsed_s, 2.0)
        )
        self._time_s, self._elapsed_s = time_s, max(elapsed_s, 1e-3)
        expected = extrapolate(self._before, last.parameters, momentum)
        fit, pyramid = self._aligner.fit(image, expected, last.occlusion)
        if not fit.occlusion.occluded and self._has_been_hidden(fit.occlusion):
            return True
        if _has_failed(fit, last):
            return self._find_again(image)
        self._before, self._fit, self._fit_s = last.parameters, fit, time_s
        pose = to_pose(fit.parameters)
        moved = pose_change(to_pose(last.parameters), pose)
        since_key = pose_change(self._aligner.key.pose, pose)
        if self._schedule.wants_key(time_s, moved, since_key, fit.occlusion):
            self._fusion.drift(since_key.size_deg, fit.occlusion)
            if not self._renew(image, pyramid):
                return False
        self.pose = self._fusion.show(to_pose(self._fit.parameters), moved.size_deg, elapsed_s)
        return self._is_in_view()

    def _is_in_view(self) -> bool:
        u_px, v_px, size_px, _, _ = self.box
        beyond_px = max(-u_px, -v_px, u_px - self._camera.width, v_px - self._camera.height)
        return beyond_px < OUTSIDE_SHARE * size_px

    def _has_been_hidden(self, occlusion: Occlusion) -> bool:
        last = self._fit.occlusion
        little_left = max(occlusion.clear_share, last.clear_share) < HIDDEN_SHARE
        return little_left and last.occluded and self._time_s - self._fit_s < HOLD_S

    def _infer(self, image: Array, box: Box) -> LandmarkResult:
        mirror = average_face().mirror if self._mirror_next else None
        self._mirror_next = not self._mirror_next
        return self._network.infer(image, self._camera, box, mirror)

    def _infer_centred(self, image: Array) -> LandmarkResult | None:
        box = box_around(self.points_px())
        landmarks = self._infer(image, box)
        seen = landmarks.box
        off_centre = math.dist(seen[:2], box[:2]) > OFF_CENTRE * box.size_px
        if off_centre and landmarks.presence > MIN_PRESENCE:
            landmarks = self._infer(image, seen)
        return landmarks if landmarks.presence > MIN_PRESENCE else None

    def _find_again(self, image: Array) -> bool:
        if landmarks := self._infer_centred(image):
            self._restart(image, landmarks, self.pose if self._fit.occlusion.occluded else None)
        return landmarks is not None

    def _restart(
        self, image: Array, landmarks: LandmarkResult, held: HeadPose | None = None
    ) -> None:
        self.pose, points_mm = fit_pose(landmarks, average_face().shape_mm, average_face().weights)
        if held and angle_between_deg(held.rotation, self.pose.rotation) < SAME_POSE_DEG:
            self.pose = self.pose._replace(rotation=held.rotation)
        self.confidence, self._misses = landmarks.presence, 0.0
        self._fusion, self._schedule = Fusion(self.pose), Schedule(self._time_s)
        self._set_key(image, None, self.pose, self.pose.to_head(points_mm), None)
        self._before, self._fit_s = self._fit.parameters, self._time_s

    def _renew(self, image: Array, pyramid: Pyramid) -> bool:
        """Take a key frame, and say whether there is still a face."""
        occlusion, landmarks_mm = self._fit.occlusion, self._aligner.key.landmarks_mm
        aligned = pose = to_pose(self._fit.parameters)
        if self._schedule.wants_inference(self._fusion.sd_deg):
            if landmarks := self._infer_centred(image):
                seen, points_mm = fit_pose(
                    landmarks, average_face().shape_mm, average_face().weights
                )
                astray = angle_between_deg(seen.rotation, aligned.rotation) > MAX_DISAGREEMENT_DEG
                if astray and not occlusion.occluded and off_frontal_deg(seen) < PROFILE_DEG:
                    self._restart(image, landmarks)
                    return True
                pose = self._fusion.correct(aligned, seen, occlusion)
                landmarks_mm = pose.to_head(points_mm)
                self.confidence, self._misses = landmarks.presence, 0.0
            else:
                self.confidence, off_deg = MIN_PRESENCE, off_frontal_deg(aligned)
                self._misses += 1 if off_deg < PROFILE_DEG else PROFILE_MISS
                if self._misses >= MAX_MISSES or off_deg > BACK_OF_HEAD_DEG:
                    return False
        self._set_key(
            image, pyramid, pose, landmarks_mm, occlusion.clear if occlusion.occluded else None
        )
        was = to_pose(self._before)  # a correction is no motion: move the last frame's pose too
        rotation = was.rotation @ aligned.rotation.T @ pose.rotation
        was = HeadPose(rotation, was.position_mm - aligned.position_mm + pose.position_mm)
        self._before = to_parameters(was, self._before[POSE:])
        return True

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
        self._aligner = FrameAligner(self._camera, key, step)
        self._fit = AlignmentResult(
            key.parameters, Occlusion(clear, 0.0, 1.0, FRESH_COST, FRESH_COST)
        )


def _has_failed(fit: AlignmentResult, last: AlignmentResult) -> bool:
    zoom, contrast = (
        fit.parameters[Z_MM] / last.parameters[Z_MM],
        fit.parameters[POSE + len(DEFORMATION_SDS)],
    )
    plausible = 1 / MAX_ZOOM < zoom < MAX_ZOOM and contrast > MIN_CONTRAST
    return not plausible or fit.occlusion.visible_cost > LOST_COST
