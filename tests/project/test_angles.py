import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from headcue.geometry import angles
from headcue.geometry.camera import Camera

triples = st.tuples(st.floats(-179, 179), st.floats(-89, 89), st.floats(-179, 179))


def euler(*degrees):
    return Rotation.from_euler("YXZ", degrees, degrees=True)


@given(triples)
def test_head_and_robot_angles_are_those_of_the_protocol(triple):
    a, b, c = triple
    assert angles.head_rotation(a, b, c) == pytest.approx(euler(-a, b, -c).as_matrix())
    assert angles.robot_rotation(a, b, c) == pytest.approx(euler(-a, -b, c).as_matrix())
    assert angles.head_angles(angles.head_rotation(*triple)) == pytest.approx(triple, abs=1e-6)
    assert angles.robot_angles(angles.robot_rotation(*triple)) == pytest.approx(triple, abs=1e-6)


def test_looking_straight_down_keeps_its_rotation():
    down = angles.head_rotation(30, 90, 10)
    assert angles.head_rotation(*angles.head_angles(down)) == pytest.approx(down, abs=1e-9)


@given(triples, triples)
def test_the_angle_between_rotations_is_scipys(first, second):
    a, b = euler(*first), euler(*second)
    expected = np.degrees((a.inv() * b).magnitude())
    assert angles.angle_between_deg(a.as_matrix(), b.as_matrix()) == pytest.approx(
        expected, abs=1e-4
    )


def test_the_field_of_view_spans_the_picture():
    camera = Camera.with_hfov(640, 480, 90)
    assert camera.project(np.array([1.0, 0, 1])) == pytest.approx([639.5, 239.5])
    assert camera.rays(np.array([-0.5, 239.5])) == pytest.approx([-1, 0, 1])
