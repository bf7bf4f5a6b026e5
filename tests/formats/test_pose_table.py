import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from headcue.errors import UserError
from headcue.formats.pose_table import read_pose_table
from headcue.geometry.angles import head_rotation
from support.motion import kinds

HEADER = "time_s,yaw_deg,pitch_deg\n"


@pytest.fixture
def read(tmp_path):
    def read_text(text):
        (tmp_path / "poses.csv").write_text(text)
        return list(read_pose_table(tmp_path / "poses.csv"))

    return read_text


def test_rows_at_one_time_are_one_frame_and_empty_angles_are_no_face(read):
    poses = read("Time_s;face_id;yaw_deg;pitch_deg\n0;4;1,5;2\n0;7;3;4\n0,1;;;\n0,2;7;5;6\n")
    seen = [(p.time_s, [(f.face_id, f.yaw_deg, f.pitch_deg) for f in p.faces]) for p in poses]
    assert seen == [(0, [(4, 1.5, 2), (7, 3, 4)]), (0.1, []), (0.2, [(7, 5, 6)])]


def test_openface_angles_go_through_the_matrix(read):
    header = "frame, timestamp, success, pose_Tz, pose_Rx, pose_Ry, pose_Rz\n"
    seen, lost = read(header + "1, 0.0, 1, 600, 0.4, -0.7, 0.3\n2, 0.033, 0, 0, 0, 0, 0\n")
    (face,) = seen.faces
    expected = Rotation.from_euler("XYZ", [0.4, -0.7, 0.3]).as_matrix()
    assert np.allclose(head_rotation(face.yaw_deg, face.pitch_deg, face.roll_deg), expected)
    assert (face.z_mm, lost.faces) == (600, [])


def test_a_real_openface_file_of_nodding_is_one_nod(data):
    assert kinds(read_pose_table(data / "motion/openface_nodding.csv")) == ["nod"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + "0,0,0\n0.2,0,0\n0.1,0,0\n", "line 4: time_s runs backwards"),
        (HEADER + "0,0,0\n0.1,left,0\n", "line 3: yaw_deg is 'left'"),
        (HEADER + "0,-9999,-9999\n", "line 2: an angle is beyond"),
        (HEADER + "".join(f"{33 * i},0,0\n" for i in range(40)), "times in seconds"),
        (HEADER + "0,0,0\n" * 30, "times in seconds"),
        ("time_s,yaw_deg,pitch_deg,face_id\n0,0,0,0.5\n", "not a whole number"),
        ("timestamp,pose_Rx,pose_Ry\n0,0,0\n", "no column pose_rz"),
        ("timestamp,pose_Rx,pose_Ry,pose_Rz\n0,1e308,0,0\n", "line 2: an angle is beyond"),
        ("time_s,yaw_deg\n0,0\n", "no column pitch_deg"),
    ],
)
def test_a_table_that_would_mislead_is_refused(read, text, message):
    with pytest.raises(UserError, match=message):
        read(text)
