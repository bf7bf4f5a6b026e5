import cv2
import numpy as np
import pytest

from headcue.errors import UserError
from headcue.geometry.camera import Camera
from headcue.pose import PoseEstimator
from headcue.synthetic.person import VGA, backdrop, pose_on_neck

PLACES = [(-330, -150, 900), (330, -150, 900), (-330, 200, 900), (330, 200, 900), (0, 0, 900)]


def angles(face):
    return np.array([face.yaw_deg, face.pitch_deg, face.roll_deg])


def group(person, places):
    canvas = backdrop(VGA)
    for place in places:
        person.draw(canvas, VGA, pose_on_neck(place_mm=place))
    return canvas


def watch(estimator, image, from_s, to_s):
    return [estimator.process(image, n / 30) for n in range(round(from_s * 30), round(to_s * 30))]


@pytest.mark.parametrize("truth", [(25, 0, 0), (0, 15, 0), (0, 0, 20), (-25, -15, -10)])
def test_each_angle_has_its_sign(person, truth):
    estimator = PoseEstimator()
    (still,), (live,) = (
        estimator.process_still(image := person.render(*truth)),
        estimator.process(image, 0),
    )
    assert angles(still) == pytest.approx(truth, abs=5)
    assert angles(live) == pytest.approx(truth, abs=5)


def test_positive_yaw_is_the_nose_to_the_right_and_positive_pitch_the_nose_down(person):
    estimator = PoseEstimator()
    (face,) = estimator.process(person.render(25, 15), 0)
    nose_u, nose_v = estimator.landmarks()[face.face_id][1]
    assert nose_u > face.u_px + 5
    assert nose_v > face.v_px + 5


@pytest.mark.parametrize("hfov_deg", [65, 90])
def test_a_face_at_the_edge_that_is_square_to_the_axis_reads_zero(person, hfov_deg):
    camera, place = Camera.with_hfov(640, 480, hfov_deg), (260, -150, 600)
    (face,) = PoseEstimator(hfov_deg=hfov_deg).process(person.render(0, 0, 0, place, camera), 0)
    assert angles(face) == pytest.approx((0, 0, 0), abs=5)  # the viewing ray is 23° and 14° off
    assert (face.x_mm, face.y_mm, face.z_mm) == pytest.approx(place, rel=0.08)


@pytest.mark.parametrize(
    ("turn", "roll_deg"), [(cv2.ROTATE_90_CLOCKWISE, -90), (cv2.ROTATE_90_COUNTERCLOCKWISE, 90)]
)
def test_a_camera_on_its_side_still_finds_the_face(person, turn, roll_deg):
    (face,) = PoseEstimator().process(cv2.rotate(person.render(), turn), 0)
    assert angles(face) == pytest.approx((0, 0, roll_deg), abs=5)


def test_a_face_in_the_dark_is_found(person):
    assert len(PoseEstimator().process(person.render() // 8, 0)) == 1


@pytest.mark.parametrize("place", [(-330, 0, 900), (750, -500, 1720), (380, 450, 1500)])
@pytest.mark.parametrize("arrives_s", [0.1, 0.85])
def test_a_newcomer_is_noticed_within_a_second(person, place, arrives_s):
    estimator, seated = PoseEstimator(), (0, 0, 550)
    watch(estimator, group(person, [seated]), 0, arrives_s)
    faces = watch(estimator, group(person, [place, seated]), arrives_s, arrives_s + 1)[-1]
    assert [face.face_id for face in faces] == [0, 1]


def test_whoever_stays_keeps_their_id_and_a_later_arrival_gets_a_new_one(person):
    estimator = PoseEstimator()
    both = watch(estimator, group(person, PLACES[:2]), 0, 1)[-1]
    right = max(both, key=lambda face: face.u_px).face_id
    alone = watch(estimator, group(person, PLACES[1:2]), 1, 4)
    assert {face.face_id for faces in alone[3:] for face in faces} == {right}
    assert {face.face_id for face in watch(estimator, group(person, PLACES[:2]), 4, 5)[-1]} == {
        right,
        2,
    }


def test_a_face_that_is_gone_for_a_moment_keeps_its_id(person):
    estimator, image = PoseEstimator(), person.render()
    watch(estimator, image, 0, 0.3)
    assert watch(estimator, backdrop(VGA), 0.3, 0.6)[-1] == []
    assert [face.face_id for face in watch(estimator, image, 0.6, 1)[-1]] == [0]


def test_time_may_run_backwards_and_the_size_may_change(person):
    estimator = PoseEstimator()
    estimator.process(person.render(30), 100)
    assert estimator.process(person.render(-30), 0)[0].yaw_deg < -20
    assert len(estimator.process(cv2.resize(person.render(), (1280, 960)), 0.03)) == 1


def test_a_face_that_slides_out_of_the_picture_is_let_go(person):
    estimator = PoseEstimator()
    seen = [estimator.process(person.render(place_mm=(12 * n, 0, 550)), n / 30) for n in range(80)]
    assert all(len(faces) == 1 for faces in seen[:22])
    assert not any(seen[-5:])


@pytest.mark.parametrize("shape", [(1, 1, 3), (3, 700, 3), (480, 640, 3)])
def test_noise_holds_no_face(shape):
    noise = np.random.default_rng(0).integers(0, 255, shape, np.uint8)
    assert watch(PoseEstimator(), noise, 0, 0.5) == [[]] * 15


@pytest.mark.parametrize("image", [None, np.zeros((48, 64), np.uint8), np.zeros((48, 64, 3))])
def test_what_is_not_a_bgr_image_is_refused(image):
    with pytest.raises(UserError, match="uint8 BGR"):
        PoseEstimator().process(image, 0)
