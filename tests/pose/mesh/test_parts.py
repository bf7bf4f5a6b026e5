"""The mesh engine's parts, each on its own."""

import numpy as np
import pytest

from headcue.face.alignment.correction import PendingCorrection
from headcue.face.alignment.solver import POSITION, XY_MM, to_pose
from headcue.face.average import average_face
from headcue.face.fit import HeadPose
from headcue.face.networks.detector import Box
from headcue.geometry.angles import angle_between_deg, head_rotation
from headcue.pose.mesh.aligner import FrameAligner, pyramid_at, shrink_factor
from headcue.pose.mesh.changes import Background
from headcue.pose.mesh.fusion import PoseFilter
from headcue.pose.mesh.keyframe import KeyFrame
from headcue.pose.mesh.occlusion import Occlusion, find_occlusion
from headcue.pose.mesh.sample_points import CELL_SIDE, sample_points
from headcue.pose.mesh.schedule import Schedule
from headcue.pose.mesh.viewpoint import line_of_sight, viewpoint_change_deg
from headcue.pose.mesh.visibility import facing_weights
from headcue.synthetic.person import VGA, pose_on_neck

CELLS = len(sample_points().nonrigid)
CLEAR = np.ones(CELLS, np.float32)
MATCHING = Occlusion(CLEAR, 0.0, 1.0, 0.05, 0.05)
HALF_OCCLUDED = Occlusion(CLEAR, 0.4, 0.5, 0.05, 0.5)


def pose(yaw_deg=0.0, y_mm=0.0):
    return HeadPose(head_rotation(yaw_deg, 0, 0), np.array([0, y_mm, 600.0]))


def apart_deg(one, other):
    return angle_between_deg(one.rotation, other.rotation)


@pytest.fixture(scope="module")
def aligner(person):
    at_rest = pose_on_neck()
    step = shrink_factor(VGA, at_rest)
    pyramid = pyramid_at(person.render(), VGA, at_rest.position_mm, step)
    return FrameAligner(VGA, KeyFrame(pyramid, at_rest, average_face().shape_mm, CLEAR), step)


def aligned(aligner, image):
    return aligner.align(image, aligner.key.parameters, MATCHING)[0]


def test_a_frame_is_aligned_to_the_key_frame(person, aligner):
    result = aligned(aligner, person.render(3, -2, 1))
    assert apart_deg(to_pose(result.parameters), pose_on_neck(3, -2, 1)) < 0.5
    assert not result.occlusion.occluded


def test_a_face_that_jumps_a_third_of_its_width_is_found(person, aligner):
    result = aligned(aligner, person.render(place_mm=(40, -25, 550)))
    truth = pose_on_neck(place_mm=(40, -25, 550))
    assert result.parameters[XY_MM] == pytest.approx(truth.position_mm[:2], abs=2)
    assert apart_deg(to_pose(result.parameters), truth) < 2


def test_an_occluder_is_masked_where_it_is_and_does_not_move_the_pose(person, aligner):
    image = person.render()
    image[:, :300] = 20
    result = aligned(aligner, image)
    x_mm = sample_points().places_mm[:, 0].reshape(CELLS, CELL_SIDE**2).mean(1)
    assert result.occlusion.occluded
    assert not result.occlusion.clear[(x_mm < -30) & (x_mm > -50)].any()
    assert result.occlusion.clear[x_mm > 10].all()
    assert result.parameters[POSITION] == pytest.approx(aligner.key.pose.position_mm, abs=0.5)


def test_large_residuals_everywhere_are_not_an_occlusion():
    residuals = np.random.default_rng(0).normal(0, 5, 5 * CELLS).astype(np.float32)
    found = find_occlusion(residuals, np.ones_like(residuals))
    assert not found.occluded
    assert found.visible_cost > 0.5


def test_the_far_cheek_of_a_turned_face_has_no_weight():
    weights, x_mm = facing_weights(line_of_sight(pose(60))), sample_points().places_mm[:, 0]
    assert weights[x_mm > 50].mean() < 0.02
    assert weights[x_mm < -50].mean() > 0.9


def test_turning_the_camera_does_not_change_the_viewpoint():
    turn, before = head_rotation(10, 5, 0), pose(20)
    after = HeadPose(turn @ before.rotation, turn @ before.position_mm)
    assert viewpoint_change_deg(before, after) == pytest.approx(0, abs=1e-6)
    assert viewpoint_change_deg(before, pose(26)) == pytest.approx(6, abs=0.01)


def corrected_deg(turned_deg, occlusion):
    """How far the filter moves a frontal pose towards a measurement that is 4° away."""
    fusion = PoseFilter(pose())
    fusion.predict(turned_deg, occlusion)
    return apart_deg(fusion.update(pose(), pose(4), occlusion), pose())


def test_the_network_counts_for_more_after_a_turn_and_for_less_under_an_occluder():
    assert corrected_deg(0, MATCHING) == pytest.approx(2, abs=0.1)
    assert corrected_deg(20, MATCHING) > 3.5
    assert corrected_deg(0, HALF_OCCLUDED) < 0.5


def test_a_correction_is_published_only_while_the_head_turns():
    fusion = PoseFilter(pose())
    estimate = fusion.update(pose(), pose(4), MATCHING)
    still = [fusion.published(estimate, 0.05, 1 / 30) for _ in range(100)]
    assert apart_deg(still[-1], pose()) < 1e-3
    turning = [fusion.published(estimate, 0.5, 1 / 30) for _ in range(10)]
    assert 0.2 < apart_deg(turning[0], pose()) < 0.6
    assert apart_deg(turning[-1], estimate) < 1e-3


def test_a_pending_correction_beyond_its_limit_is_published_at_once():
    pending = PendingCorrection(max_deg=5)
    pending.add(np.radians([0, 12.0, 0]))
    pending.release(1)
    assert angle_between_deg(pending.published(np.eye(3)), np.eye(3)) == pytest.approx(5)


@pytest.mark.parametrize(
    ("time_s", "last", "now", "cost", "confirmed", "wanted"),
    [
        pytest.param(0.03, pose(2), pose(3), 0.05, True, False, id="a small turn"),
        pytest.param(0.03, pose(8), pose(9), 0.05, True, True, id="a large turn"),
        pytest.param(0.03, pose(), pose(), 0.4, True, True, id="a poor match"),
        pytest.param(0.03, pose(), pose(y_mm=20), 0.4, True, False, id="motion blur"),
        pytest.param(60, pose(), pose(), 0.05, True, False, id="old, and unchanged"),
        pytest.param(2, pose(), pose(), 0.15, True, True, id="old, and changed"),
        pytest.param(2, pose(), pose(), 0.05, False, True, id="old, and never confirmed"),
    ],
)
def test_when_a_key_frame_is_taken(time_s, last, now, cost, confirmed, wanted):
    occlusion = MATCHING._replace(cost=cost)
    assert Schedule(0).wants_key(time_s, pose(), last, now, occlusion, confirmed) == wanted


def test_more_uncertainty_brings_more_inferences_but_not_one_a_frame():
    def inferences(sd_deg):
        schedule, count = Schedule(0), 0
        for frame in range(1, 301):
            schedule.wants_key(frame / 30, pose(), pose(), pose(), MATCHING, True)
            count += schedule.wants_inference(sd_deg)
        return count

    assert 6 <= inferences(0.5) < inferences(4) < inferences(8) <= 100


@pytest.mark.parametrize("dimmed_by", [1, 8])
def test_a_change_is_located_unless_it_is_noise_or_a_tracked_head(dimmed_by):
    rng = np.random.default_rng(0)
    before, noisy = (rng.normal(200 / dimmed_by, 1.5, (480, 640, 3)).astype(np.uint8) for _ in "ab")
    changed = noisy.copy()
    changed[100:140, 500:540] //= 2

    background = Background(480, 640, stride=10)
    background.update(before, slice(None), [])

    def places_px(image, faces=(), sway=0):
        return 10 * np.argwhere(background.changes(image, slice(None), faces, sway))

    assert not len(places_px(noisy))
    assert places_px(changed).mean(0) == pytest.approx((120, 520), abs=10)
    assert not len(places_px(changed, [Box(520, 120, 50)]))
    assert not len(places_px(np.roll(before, 10, axis=1), sway=1))
