import numpy as np
import pytest

from headcue.offline.plot import AnglePlot
from support.motion import detected, frames, swinging, times


@pytest.mark.parametrize(("faces", "at_once", "panels"), [(3, 1, 3), (30, 1, 1), (20, 10, 10)])
def test_every_face_and_gesture_is_drawn(faces, at_once, panels):
    times_s, by_time = times(3), {}
    for face_id in range(faces):
        shifted_s = times_s + 4 * (face_id // at_once)
        for poses in frames(shifted_s, pitch=swinging(times_s, 1), face_id=face_id):
            if by_time.setdefault(poses.time_s, poses) is not poses:
                by_time[poses.time_s].faces += poses.faces
    plot = AnglePlot()
    axes = plot.draw(detected(plot.watch(by_time.values()))).axes
    assert len(axes) == panels
    assert sum(np.isfinite(panel.lines[1].get_ydata()).sum() for panel in axes) == 90 * faces
    assert sum(len(panel.collections[0].get_paths()) for panel in axes) == faces
