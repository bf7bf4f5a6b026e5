"""The grabber against the kernel's V4L2 driver, and against real ROS 2."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from support.counterparts import run_isolated
from support.needs import REFERENCE, need

HERE = Path(__file__).with_name("counterparts")
pytestmark = pytest.mark.slow


@pytest.mark.timeout(900)
def test_a_v4l2_camera_is_listed_stamped_plugged_in_late_and_unplugged():
    with_webcam = REFERENCE / "tools/with-webcam"
    need(with_webcam.exists() and os.geteuid() == 0, f"{with_webcam}, as root")
    command = [with_webcam, sys.executable, HERE / "in_webcam.py"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout[-4000:] + result.stderr[-2000:]


def test_raw_and_compressed_images_and_their_calibration_come_from_rclpy(tmp_path):
    run_isolated(HERE / "in_ros.py", "ros", tmp_path)
