"""A simulated stage for the actuator: people, a camera, and a robot that can fail."""

import math
import time
from unittest import mock

import numpy as np

from headcue.actuator.control.ego_motion import turned
from headcue.actuator.drivers import thread_link
from headcue.actuator.drivers.link import Feedback, Link
from headcue.actuator.profile import load_profile
from headcue.actuator.service import Actuator, create
from headcue.bench.robot_rig import EPOCH, Rig
from headcue.bus.service import Now
from headcue.config.settings import load_settings
from headcue.geometry.angles import robot_rotation
from headcue.geometry.camera import Camera
from headcue.messages.gesture import Gesture
from headcue.messages.pose import Face, Poses
from headcue.messages.robot import RobotCommand
from headcue.messages.topics import GESTURE_NOD, POSE_LANDMARKS, ROBOT_COMMAND, ROBOT_STATE
from headcue.robot.joints import Joints

CAMERA = Camera.with_hfov(640, 480, 65)


def actuator_settings(**values):
    return load_settings(flags={f"actuator.{name}": value for name, value in values.items()})


def face(yaw=0.0, pitch=0.0, face_id=1, x_mm=0.0, y_mm=0.0, z_mm=700.0):
    u_px, v_px = CAMERA.project(np.array([x_mm, y_mm, z_mm]))
    return Face(
        face_id=face_id, yaw_deg=yaw, pitch_deg=pitch, roll_deg=0, x_mm=x_mm, y_mm=y_mm, z_mm=z_mm,
        u_px=u_px, v_px=v_px, width_px=150 * CAMERA.focal_px / z_mm, confidence=1,
    )  # fmt: skip


def face_at(pan_deg, face_id=1, pitch=0.0, distance_mm=900.0):
    """Someone at this bearing, who faces the robot."""
    x_mm, z_mm = (distance_mm * f(math.radians(-pan_deg)) for f in (math.sin, math.cos))
    return face(pan_deg, pitch, face_id, x_mm=x_mm, z_mm=z_mm)


def seen_from(joints, person, camera=CAMERA):
    """A face in the robot's axes, as a camera in its head sees it."""
    seen = turned(person, robot_rotation(*joints).T)
    seen.u_px, seen.v_px = camera.project(np.array([seen.x_mm, seen.y_mm, seen.z_mm])).tolist()
    return seen


class FakeRobot(Link):
    """A real robot, as far as the actuator can tell. It goes at once where it is sent."""

    trouble = "The cable is out."

    def __init__(self, pan_deg=0.0, tilt_deg=0.0):
        self.joints = Joints(pan_deg, tilt_deg)
        self.reachable = self.accepting = self.powered = True
        self.sag_deg = 0.0
        self.sent = []

    def feedback(self, now):
        self._time_s = now.steady_s
        return Feedback(now.stamp, self.joints, True) if self.reachable else None

    def ready(self):
        return self.accepting

    def send(self, target):
        self.sent.append((self._time_s, *target))
        if self.powered:
            self.joints = Joints(target.pan_deg, target.tilt_deg + self.sag_deg)

    def close(self):
        pass


class Stage(Rig):
    def __init__(self, link=None, **values):
        settings = actuator_settings(**values)
        profile = load_profile(settings.actuator)
        super().__init__(Actuator(settings, profile, link) if link else create(settings))
        self._frame_s = 0.0

    def show(self, faces, time_s, **fields):
        poses = Poses(**{"stamp": EPOCH + time_s, "time_s": time_s, "faces": faces} | fields)
        self.actuator.handle(POSE_LANDMARKS, poses)
        return poses

    def person_nods(self, **fields):
        usual = {"stamp": self.stamp, "start_s": 0, "detected_s": 0, "confidence": 1}
        usual |= {"id": 1, "kind": "nod", "face_id": 1}
        self.actuator.handle(GESTURE_NOD, Gesture(**usual | fields))

    def run(self, seconds, faces=None, **fields):
        """Pan and tilt at each tick. `faces` is a list, or a function of time; None is silence."""
        first, self._frame_s = len(self.states), max(self._frame_s, self.time_s)
        for _ in range(round(seconds / Actuator.tick_s)):
            if faces is not None and self.time_s >= self._frame_s:
                self.show(
                    faces(self._frame_s) if callable(faces) else faces, self._frame_s, **fields
                )
                self._frame_s += 1 / 30
            self.tick()
        return np.array([(state.pan_deg, state.tilt_deg) for state in self.states[first:]])

    def refusal(self, action, **fields):
        self.command(action, id="asked", **fields)
        return self.tick().answers[-1].refusal


class Live:
    """The actuator with a driver's real thread.

    Its clock advances by one tick at a time, so a loaded machine does not count as a stall.
    """

    def __init__(self, actuator):
        self.actuator = actuator
        self._steady_s = 0.0

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.actuator.close()

    def command(self, action, **fields):
        command = RobotCommand(stamp=time.time(), action=action, **fields)
        self.actuator.handle(ROBOT_COMMAND, command)
        return self._tick(command.stamp)

    def until(self, condition, patience_s=40):
        """Tick until the state meets the condition."""
        deadline_s = time.monotonic() + patience_s
        while not condition(state := self._tick(time.time())):
            assert time.monotonic() < deadline_s, f"{self.actuator.trouble}: {state}"
            time.sleep(self.actuator.tick_s)
        return state

    def look(self, pan_deg, tilt_deg):
        def there(state):
            return abs(state.pan_deg - pan_deg) < 0.1 and abs(state.tilt_deg - tilt_deg) < 0.1

        self.until(lambda state: state.connected)
        self.command("look", pan_deg=pan_deg, tilt_deg=tilt_deg)
        return self.until(there)

    def deepest_tilt_deg(self):
        """Of the nod that was just commanded."""
        self.until(lambda state: state.activity == "nodding")
        tilts_deg = []
        self.until(lambda state: tilts_deg.append(state.tilt_deg) or state.activity != "nodding")
        return max(tilts_deg)

    def _tick(self, stamp):
        self._steady_s += self.actuator.tick_s
        return dict(self.actuator.tick(Now(stamp, self._steady_s)))[ROBOT_STATE]


def patient_link():
    """A context in which a loaded machine does not count as a robot out of reach."""
    return mock.patch.object(thread_link, "FEEDBACK_TIMEOUT_S", 5.0)
