"""Frames become pose messages: the wiring that the pose and tracker services share."""

from headcue.face.engine import Engine
from headcue.face.person import VGA, SyntheticPerson
from headcue.geometry.camera import Camera
from headcue.media.frames import to_image
from headcue.messages.camera import Frame
from headcue.messages.pose import Poses


def poses_in(frame: Frame, engine: Engine) -> Poses:
    camera = Camera.with_hfov(frame.width, frame.height, frame.hfov_deg)
    faces = engine.process(to_image(frame), frame.time_s, camera)
    return Poses(stamp=frame.stamp, origin=frame.origin, time_s=frame.time_s, faces=faces)


def warm_up(engine: Engine) -> None:
    """Load every kernel on a rendered head, so that the first real frames are not kept waiting."""
    person = SyntheticPerson()
    for step in range(3):
        image = person.render(yaw_deg=8 * step)
        image.flags.writeable = False  # as a frame from the bus is: numba compiles by type
        engine.process(image, step / 30, VGA)
