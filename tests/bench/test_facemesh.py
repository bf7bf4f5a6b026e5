import numpy as np
import pytest

from headcue.bench.accuracy import Run, shared_errors_deg
from headcue.bench.facemesh import rotation_from
from headcue.face.average import average_face
from headcue.geometry.angles import angle_between_deg, head_rotation
from headcue.synthetic.person import VGA, pose_on_neck


def facemesh_points(shape_mm, pose):
    """Perfect landmarks in FaceMesh's units: pixels, with depth along the viewing ray."""
    points_mm = pose.to_camera(shape_mm)
    depths_mm = points_mm @ pose.position_mm / np.linalg.norm(pose.position_mm)
    px_per_mm = VGA.focal_px / pose.position_mm[2]
    return np.column_stack([VGA.project(points_mm) + 0.5, depths_mm * px_per_mm])


@pytest.mark.parametrize("place_mm", [(0, 0, 550), (250, 0, 550), (-200, 150, 600)])
def test_the_peers_pose_is_corrected_for_the_viewing_ray(place_mm):
    pose = pose_on_neck(20, -10, 5, place_mm)
    found = rotation_from(facemesh_points(average_face().shape_mm, pose), VGA)
    assert angle_between_deg(found, pose.rotation) < 2  # the ray is up to 25° off the axis


def test_the_peers_pose_gives_less_weight_to_what_a_smile_moves(monkeypatch):
    face, pose = average_face(), pose_on_neck()
    points = facemesh_points(face.shape_mm + face.smile_mm, pose)
    weighted_deg = angle_between_deg(rotation_from(points, VGA), pose.rotation)
    even = face._replace(weights=np.full(len(points), 1 / len(points)))
    monkeypatch.setattr("headcue.bench.facemesh.average_face", lambda: even)
    assert weighted_deg < 0.75 * angle_between_deg(rotation_from(points, VGA), pose.rotation)


def test_errors_on_shared_frames_leave_out_a_frame_that_either_lost():
    truth = [head_rotation(yaw, 0, 0) for yaw in (0, 10, 20, 30)]
    ours, theirs = Run([*truth[:3], None], 0), Run([None, *truth[1:]], 0)
    for errors in shared_errors_deg(ours, theirs, truth):
        assert errors == pytest.approx([0, 0], abs=1e-3)
