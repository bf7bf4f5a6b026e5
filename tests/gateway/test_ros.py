from pathlib import Path

import pytest

from support.counterparts import run_isolated


@pytest.mark.slow
def test_gestures_answers_and_the_addressee_reach_rclpy(tmp_path):
    run_isolated(Path(__file__).with_name("counterparts") / "in_ros.py", "ros", tmp_path)
