"""Frames become pose messages: the wiring that the pose and tracker services share."""

from headcue.face.engine import Engine
from headcue.geometry.camera import Camera
from headcue.media.frames import to_image
from headcue.messages.camera import Frame
from headcue.messages.pose import Poses


def poses_in(frame: Frame, engine: Engine) -> Poses:
    camera = Camera.with_hfov(frame.width, frame.height, frame.hfov_deg)
    faces = engine.process(to_image(frame), frame.time_s, camera)
    return Poses(
        stamp=frame.stamp,
        origin=frame.origin,
        time_s=frame.time_s,
        faces=faces,
        left_out=engine.left_out,
    )
