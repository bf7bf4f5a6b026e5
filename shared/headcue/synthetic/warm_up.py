"""Compiling a pose engine's kernels on rendered frames, before real ones arrive."""

from headcue.face.engine import Engine
from headcue.synthetic.person import VGA, SyntheticPerson


def warm_up(engine: Engine) -> None:
    """Load every kernel on a rendered head, so that the first real frames are not kept waiting."""
    person = SyntheticPerson()
    for step in range(3):
        image = person.render(yaw_deg=8 * step)
        image.flags.writeable = False  # as a frame from the bus is: numba compiles by type
        engine.process(image, step / 30, VGA)
