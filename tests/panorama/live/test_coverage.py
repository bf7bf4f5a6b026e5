import numpy as np

from headcue.geometry.angles import robot_rotation
from headcue.geometry.camera import Camera
from headcue.panorama.lens import Lens
from headcue.panorama.live.coverage import Coverage, Quality


def test_a_head_that_creeps_takes_no_snapshot_at_every_degree():
    lens = Lens(Camera.with_hfov(640, 480, 60))
    coverage, count = Coverage(lens), 0
    for pan_deg in np.arange(0, 100, 0.3):
        rotation = robot_rotation(pan_deg, 10 * np.sin(pan_deg / 15))
        if coverage.wants(rotation, Quality.STILL):
            coverage.add(rotation, Quality.STILL, lens, lens_error=0)
            count += 1
    assert 4 < count < 35


def test_a_slit_between_two_snapshots_is_filled():
    lens = Lens(Camera.with_hfov(640, 480, 60))
    coverage = Coverage(lens)
    for pan_deg in (-31, 31):
        coverage.add(robot_rotation(pan_deg, 0), Quality.STILL, lens, lens_error=0)
    assert coverage.wants(robot_rotation(0, 0), Quality.BLURRED)
