import subprocess
import sys

import pytest

from headcue.config.settings import Settings
from headcue.media.frames import to_frame
from headcue.messages.topics import CAMERA_FRAME, POSE_TRACKER
from headcue.tracker.mesh import ACTION_UNITS, SHAPE_UNITS
from headcue.tracker.service import create
from support.stack import first


def test_a_pose_carries_the_frames_times_and_the_shape_and_actions(person):
    frame = to_frame(person.render(20), stamp=1234.5, time_s=7.0, hfov_deg=65)
    ((topic, poses),) = create(Settings()).handle(CAMERA_FRAME, frame)
    (face,) = poses.faces
    assert (topic, poses.stamp, poses.time_s) == (POSE_TRACKER, 1234.5, 7.0)
    assert face.yaw_deg == pytest.approx(20, abs=5)
    assert (list(face.shape), list(face.actions)) == (list(SHAPE_UNITS), list(ACTION_UNITS))


@pytest.mark.slow
@pytest.mark.parametrize(("topic", "loaded"), [("pose.landmarks", False), ("pose.tracker", True)])
def test_it_is_loaded_ahead_of_need_only_if_gestures_rely_on_it(topic, loaded):
    program = (
        "import sys; from headcue.config.settings import load_settings;"
        "from headcue.tracker.service import create;"
        f"create(load_settings(flags={{'nod.input': '{topic}'}})); print('numba' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == f"{loaded}\n"


@pytest.mark.slow
def test_it_idles_until_the_nod_detector_subscribes(stack):
    stack.serve("broker")
    stack.serve("grabber", "--source", "demo")
    tracker = stack.serve("tracker")
    assert stack.heartbeat(lambda beat: beat.pid == tracker.pid).idle
    client = stack.client("gesture.nod")
    stack.serve("nod", "--set", "nod.input=pose.tracker")
    assert first(client).message.kind == "nod"
    assert stack.heartbeat(lambda beat: beat.pid == tracker.pid and not beat.idle)
