"""The real grabber and pose service, on a source that changes its size and has too many faces."""

import subprocess

import cv2
import pytest

from headcue.synthetic.person import VGA, backdrop, pose_on_neck
from support.stack import first


@pytest.mark.slow
def test_the_nearest_face_keeps_its_id_at_every_size_and_the_status_counts_the_other(stack, person):
    image, folder = backdrop(VGA), stack.folder / "frames"
    for place_mm in ((-120, 0, 550), (250, 0, 800)):
        person.draw(image, VGA, pose_on_neck(place_mm=place_mm))
    folder.mkdir()
    for index in range(60):
        size = (640, 480) if index // 15 % 2 else (320, 240)
        cv2.imwrite(str(folder / f"{index}.jpg"), cv2.resize(image, size))
    stack.serve("broker")
    stack.serve("pose", "--set", "pose.max_faces=1")
    poses = stack.client("pose.landmarks")
    stack.serve("grabber", "--set", f"camera.source={folder}", "--set", "camera.loop=true")

    large = first(poses, lambda event: any(f.width_px > 100 for f in event.message.faces)).message
    small = first(poses, lambda event: any(f.width_px < 100 for f in event.message.faces)).message
    assert [face.face_id for face in large.faces + small.faces] == [0, 0]
    assert small.faces[0].z_mm == pytest.approx(550, rel=0.1)

    stack.heartbeat(lambda beat: beat.source == "pose" and beat.outputs["pose.landmarks"].count)
    assert "Faces left out: 1" in stack.headcue("status", stdout=subprocess.PIPE).communicate()[0]
