"""A simulated pan-tilt head with a camera. It runs on the service's time, so it needs no thread."""

import math
import random
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from pydantic import Field

from headcue.actuator.drivers.link import Feedback, Link
from headcue.actuator.profile import Profile
from headcue.bus.service import Now
from headcue.config.section import Section
from headcue.geometry.camera import Camera
from headcue.messages.camera import Frame
from headcue.robot.joints import Joints

if TYPE_CHECKING:
    from headcue.synthetic.room import Room


class Options(Section):
    delay_s: float = Field(default=0.02, ge=0, le=1)
    inertia_s: float = Field(default=0.015, ge=0.001, le=1)
    """The time constant of the critically damped servo, which trails a ramp by twice this."""
    noise_deg: float = Field(default=0.02, ge=0, le=0.3)
    width: int = Field(default=640, ge=16, le=1920)
    height: int = Field(default=480, ge=16, le=1920)
    hfov_deg: float = Field(default=60, ge=10, le=120)
    fps: float = Field(default=10, gt=0, le=50)


class _Delayed(NamedTuple):
    arrival_s: float
    target: Joints


class VirtualHead:
    """Two servos with a transport delay and noisy encoders, in the robot's own signs."""

    def __init__(self, profile: Profile) -> None:
        self.options = profile.options_as(Options)
        self.angles = self._target = profile.signed(*profile.home)
        self._speeds_deg_s = Joints(0.0, 0.0)
        self._on_the_way: deque[_Delayed] = deque()
        self._time_s = -math.inf
        self._noise = random.Random(0)

    def move(self, pan_deg: float, tilt_deg: float) -> None:
        self._on_the_way.append(
            _Delayed(self._time_s + self.options.delay_s, Joints(pan_deg, tilt_deg))
        )

    def read(self) -> Joints:
        return Joints(*(self._noise.gauss(angle, self.options.noise_deg) for angle in self.angles))

    def advance(self, time_s: float) -> None:
        while self._on_the_way and self._on_the_way[0].arrival_s <= time_s:
            arrival_s, target = self._on_the_way.popleft()
            self._servo_until(arrival_s)
            self._target = target
        self._servo_until(time_s)

    def _servo_until(self, time_s: float) -> None:
        lag_s = self.options.inertia_s
        lags = min((time_s - self._time_s) / lag_s, 100)
        angles, speeds = [], []
        for angle, speed, target in zip(self.angles, self._speeds_deg_s, self._target, strict=True):
            error = angle - target
            slope = error + speed * lag_s
            angles.append(target + (error + slope * lags) * math.exp(-lags))
            speeds.append((speed - slope * lags / lag_s) * math.exp(-lags))
        self.angles, self._speeds_deg_s, self._time_s = Joints(*angles), Joints(*speeds), time_s


class VirtualLink(Link):
    simulated = True

    def __init__(self, profile: Profile) -> None:
        self.head, self._profile = VirtualHead(profile), profile
        self._room: Future[Room] | None = None
        self._due_s = -math.inf
        if profile.room:
            self._prepare_room(profile.room).result()  # a bad photo is refused at the start

    def feedback(self, now: Now) -> Feedback:
        self.head.advance(now.steady_s)
        return Feedback(now.stamp, self._profile.signed(*self.head.read()), measured=True)

    def send(self, target: Joints) -> None:
        self.head.move(*self._profile.signed(*target))

    def close(self) -> None:
        """There is no connection to close."""

    def frames(self, now: Now) -> Iterator[Frame]:
        """The camera's picture, if one is due."""
        room, options = self._room or self._prepare_room(None), self.head.options
        if not room.done() or now.steady_s < self._due_s:
            return
        from headcue.media.frames import to_frame

        self._due_s = max(self._due_s, now.steady_s - 0.5 / options.fps) + 1 / options.fps
        camera = Camera.with_hfov(options.width, options.height, options.hfov_deg)
        image = room.result().view(camera, *self.head.angles)
        frame = to_frame(image, stamp=now.stamp, time_s=now.steady_s, hfov_deg=options.hfov_deg)
        frame.virtual = True
        yield frame

    def _prepare_room(self, photo: Path | None) -> "Future[Room]":
        """OpenCV and the room take 70 MB and half a second, so they wait for a viewer."""

        def load() -> "Room":
            from headcue.synthetic.room import Room

            return Room.from_photo(photo) if photo else Room.generated()

        worker = ThreadPoolExecutor(1)
        self._room = worker.submit(load)
        worker.shutdown(wait=False)
        return self._room


def create(profile: Profile) -> VirtualLink:
    return VirtualLink(profile)
