import errno
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from headcue.bench.live_sweep import publish
from headcue.bench.sweeps import Webcam, errors_deg, placed_in, read_rotations
from headcue.bus.service import Now
from headcue.config.panorama import PanoramaSettings
from headcue.geometry.camera import Camera
from headcue.media.frames import to_image
from headcue.messages import topics
from headcue.messages.panorama import PanoramaCommand
from headcue.panorama.service import Panorama
from support.stack import wait_until


def there_and_back(time_s):
    return -60 * np.cos(np.pi * time_s / 3.5), 4 * time_s - 14


@pytest.fixture(scope="module")
def turning(webcam):
    return list(publish(webcam, there_and_back, seconds=7))


class Robot:
    """Drives a service as the runner would."""

    def __init__(self, folder, viewed=True, **settings):
        self.service = Panorama(PanoramaSettings(folder=folder, **settings))
        if not viewed:
            self.service.wanted = {topics.PANORAMA_STATE.name}
        self.previews, self.taken, self.state, self._now_s = [], [], None, 0
        self.tick()

    def _receive(self, outputs):
        for topic, message in outputs:
            if topic is topics.PANORAMA_PREVIEW:
                self.previews.append(message)
            else:
                self.state = message

    def tick(self):
        self._now_s += 1
        self._receive(self.service.tick(Now(1.8e9, self._now_s)))
        return self.state

    def play(self, sent):
        truth = {each.message.time_s: each.truth for each in sent if each.truth is not None}
        for topic, message, _ in sent:
            count = len(self.previews)
            self._receive(self.service.handle(topic, message))
            self.taken += [truth.get(frame.time_s) for frame in self.previews[count:]]
        self.tick()

    def send(self, action, id_):
        command = PanoramaCommand(stamp=0, action=action, id=id_)
        self._receive(self.service.handle(topics.PANORAMA_COMMAND, command))

    def answer(self, id_):
        return wait_until(lambda: [each for each in self.tick().answers if each.id == id_])[0]

    def order(self, action):
        self.send(action, id_ := str(self._now_s))
        return self.answer(id_)


def shifted(sent, by_s, which=(topics.ROBOT_STATE, topics.ROBOT_FRAME)):
    return [
        each._replace(message=each.message.model_copy(update={"stamp": each.message.stamp + by_s}))
        if each.topic in which
        else each
        for each in sent
    ]


def test_nothing_is_stored_until_someone_asks(turning, tmp_path):
    robot = Robot(tmp_path)
    robot.play(turning)
    assert robot.service.resting()
    assert "no snapshots" in robot.order("save").refusal
    assert not list(tmp_path.iterdir())


def test_the_idle_service_loads_no_picture_library():
    code = "import sys, headcue.panorama.service; print({'cv2', 'numpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_a_turning_head_gives_the_delay_a_growing_preview_and_a_picture(turning, tmp_path):
    robot = Robot(tmp_path)
    robot.order("start")
    assert not robot.service.resting()
    robot.play(turning)
    assert robot.state.delay_s == pytest.approx(0.08, abs=0.01)
    assert robot.state.coverage == pytest.approx(0.27, abs=0.04)
    assert to_image(robot.previews[-1]).shape[1] > 2.5 * to_image(robot.previews[0]).shape[1]
    assert robot.state.preview_left_pan_deg == pytest.approx(90, abs=6)

    given = read_rotations(Path(robot.state.folder) / "angles.csv")
    truth = dict(zip(given, robot.taken, strict=True))
    assert errors_deg(given, truth).max() < 0.6  # uncorrected, the delay would make it 4°
    report = json.loads(Path(robot.order("save").file).with_suffix(".json").read_text())
    assert errors_deg(placed_in(report), truth).max() < 0.1


def test_looking_at_the_same_things_again_adds_nothing(turning, tmp_path):
    robot = Robot(tmp_path, autostart=True)
    counts = []
    for lap in range(5):
        robot.play(shifted(turning, 10 * lap))
        counts.append(robot.state.snapshots)
    assert 5 < counts[0] <= counts[2] == counts[4] < 25


def test_a_blurred_frame_gives_way_to_a_sharp_one(room, tmp_path):
    def turn_then_rest(time_s):
        return min(40 * time_s, 60), 0

    webcam = Webcam(room, Camera.with_hfov(480, 360, 60))
    robot = Robot(tmp_path, autostart=True)
    robot.play(list(publish(webcam, turn_then_rest, 2.4, delay_s=0, exposure_s=0.04)))
    rows = [line.split(",") for line in (tmp_path / "sweep-0001/angles.csv").read_text().split()]
    assert {row[3] for row in rows[1:] if float(row[1]) < 50} == {"1"}
    assert (float(rows[-1][1]), rows[-1][3]) == (pytest.approx(60, abs=4), "0")


def test_a_sharp_frame_from_a_fast_turn_is_kept_until_a_better_one_comes(webcam, tmp_path):
    def dash_and_return(time_s):
        return min(100 * time_s, 100) - min(max(50 * (time_s - 1), 0), 50), 0

    robot = Robot(tmp_path, autostart=True)
    robot.play(list(publish(webcam, dash_and_return, 2.6, delay_s=0.04, exposure_s=0)))
    rows = [line.split(",") for line in (tmp_path / "sweep-0001/angles.csv").read_text().split()]
    assert (rows[1][3], rows[-1][3]) == ("1", "0")
    assert float(rows[-1][1]) < 65


def test_a_head_that_whips_round_gives_no_snapshot(webcam, tmp_path):
    robot = Robot(tmp_path, autostart=True)
    robot.play(list(publish(webcam, lambda time_s: (250 * time_s, 0), seconds=1)))
    assert robot.state.snapshots == 0


def test_a_restart_carries_on(turning, tmp_path):
    robot = Robot(tmp_path)
    robot.order("start")
    robot.play(turning[:200])
    before = {path: path.read_bytes() for path in tmp_path.glob("*/*.jpg")}

    robot = Robot(tmp_path)
    assert (robot.state.collecting, robot.state.snapshots) == (True, len(before))
    robot.tick()
    assert robot.previews
    robot.play(turning[200:])
    assert robot.state.snapshots == len(list(tmp_path.glob("sweep-0001/*.jpg"))) > len(before)
    assert all(path.read_bytes() == data for path, data in before.items())

    robot.order("stop")
    assert Robot(tmp_path).service.resting()


def test_a_paused_sweep_is_shown_after_a_restart_but_only_to_a_viewer(turning, tmp_path):
    robot = Robot(tmp_path, autostart=True)
    robot.play(turning[:200])
    before = to_image(robot.previews[-1])

    robot = Robot(tmp_path, viewed=False)
    robot.tick()
    assert robot.service._collector is None
    robot = Robot(tmp_path)
    robot.tick()
    assert robot.service.resting()
    assert to_image(robot.previews[-1]).shape == pytest.approx(before.shape, rel=0.1)


def test_a_good_save_ends_the_error_of_a_failed_one_and_is_remembered(turning, tmp_path):
    robot = Robot(tmp_path, autostart=True)
    robot.play(turning[:100])
    first = tmp_path / "sweep-0001/0000.jpg"
    aside = first.rename(tmp_path / "aside")
    assert robot.order("save").refusal == robot.service.trouble is not None
    assert robot.state.unsaved == (saved := robot.state.snapshots)
    aside.rename(first)
    assert robot.order("save").file
    assert (robot.service.trouble, robot.state.unsaved) == (None, 0)
    assert Robot(tmp_path).state.unsaved == 0
    robot.play(turning[100:200])
    assert robot.state.unsaved == robot.state.snapshots - saved > 0
    robot.order("reset")
    robot.play(turning[200:260])
    assert robot.state.unsaved == robot.state.snapshots > 0


def test_autostart_is_not_remembered(turning, tmp_path):
    Robot(tmp_path, autostart=True).play(turning[:60])
    assert Robot(tmp_path).service.resting()


def test_saves_and_a_reset_in_a_row_lose_and_overwrite_nothing(turning, tmp_path):
    robot = Robot(tmp_path, autostart=True)
    robot.play(turning[:100])
    count = robot.state.snapshots
    (tmp_path / "sweep-0001-1.jpg").write_text("mine")
    for id_, action in enumerate(["save", "save", "reset"]):
        robot.send(action, str(id_))
    assert (robot.state.saving, robot.state.snapshots, robot.state.coverage) == (True, 0, 0)
    robot.play(turning[100:200])
    saved = [Path(robot.answer(id_).file) for id_ in "01"]
    assert [path.name for path in saved] == ["sweep-0001-2.jpg", "sweep-0001-3.jpg"]
    assert len(json.loads(saved[1].with_suffix(".json").read_text())["views"]) == count
    assert (tmp_path / "sweep-0001-1.jpg").read_text() == "mine"
    assert robot.state.folder == str(tmp_path / "sweep-0002")


def test_a_lost_snapshot_fails_the_save_by_name_and_a_restart_begins_anew(turning, tmp_path):
    robot = Robot(tmp_path, autostart=True)
    robot.play(turning[:100])
    (tmp_path / "sweep-0001/0000.jpg").unlink()
    assert "'0000.jpg' is missing" in robot.order("save").refusal
    robot = Robot(tmp_path, autostart=True)
    assert "0000.jpg" in robot.service.trouble
    robot.play(turning[:100])
    assert robot.state.folder == str(tmp_path / "sweep-0002")


def test_a_full_disk_is_reported_and_outlived(turning, tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    robot = Robot(tmp_path, autostart=True)
    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", full)
        robot.play(turning[:60])
    assert "No space left" in robot.service.trouble
    robot.play(turning[60:120])
    assert robot.service.trouble is None
    assert robot.state.snapshots == len(read_rotations(tmp_path / "sweep-0001/angles.csv")) > 0


def test_clocks_that_disagree_are_reported(turning, tmp_path):
    robot = Robot(tmp_path, autostart=True)
    robot.play(shifted(turning, 3600, [topics.ROBOT_FRAME]))
    assert "clocks" in robot.service.trouble
    assert robot.state.snapshots == 0


def test_another_camera_is_not_mixed_in(turning, room, tmp_path):
    robot = Robot(tmp_path, autostart=True)
    robot.play(turning[:60])
    count = robot.state.snapshots
    other = Webcam(room, Camera.with_hfov(160, 120, 60))
    robot.play(shifted(list(publish(other, lambda _: (120, 0), seconds=1)), 20))
    assert "headcue panorama reset" in robot.service.trouble
    assert robot.state.snapshots == count


def test_a_real_camera_that_takes_over_from_the_virtual_one_begins_a_new_panorama(
    turning, tmp_path
):
    robot = Robot(tmp_path, autostart=True)
    early = len(turning) // 3
    robot.play(
        [
            s._replace(message=s.message.model_copy(update={"virtual": True}))
            for s in turning[:early]
        ]
    )
    virtual = robot.state.folder
    robot.play(turning[early:])
    assert virtual
    assert robot.state.folder not in (None, virtual)
