"""Sony's AIBO ERS-7, through Tekkotsu's head controller, which never answers."""

import struct
from contextlib import ExitStack

from headcue.actuator.driver import Driver
from headcue.actuator.drivers.wire import address_of, open_tcp
from headcue.actuator.profile import Profile

PAN_DEG, UP_DEG, DOWN_DEG = 88, 45, 15
"""Tekkotsu's limits. It takes each angle as a signed fraction of the limit on that side."""


class Aibo(Driver):
    def __init__(self, profile: Profile) -> None:
        self._address = address_of(profile, usual_port=10052)
        self._open = ExitStack()

    def connect(self) -> None:
        self._socket = self._open.enter_context(open_tcp(self._address))

    def move(self, pan_deg: float, tilt_deg: float) -> None:
        nod = tilt_deg / (UP_DEG if tilt_deg > 0 else DOWN_DEG)
        self._socket.sendall(struct.pack("<cfcf", b"p", pan_deg / PAN_DEG, b"r", nod))

    def close(self) -> None:
        self._open.close()


def create(profile: Profile) -> Aibo:
    return Aibo(profile)
