"""The actuator service."""

from pathlib import Path

from pydantic import Field

from headcue.config.section import PoseTopic, Section
from headcue.messages.robot import Mode


class ActuatorSettings(Section):
    mode: Mode = "off"
    """What the robot does about the person, until a command sets another mode."""
    robot: str = Field(default="virtual", min_length=1)
    """A shipped profile (`virtual`, `reachy-mini`, `tiago`, `meka`, `aibo`), or a profile file."""
    address: str | None = None
    """Where the robot is, as `HOST` or `HOST:PORT`. By default, what the profile says."""
    camera_in_head: bool | None = None
    """Whether the camera that watches the person moves with the robot's head. By default, what
    the profile says."""
    camera_ahead_mm: float = Field(default=0, ge=-10_000, le=10_000)
    """For looking at faces through a camera on the desk: how far it is ahead of the robot's
    head."""
    camera_left_mm: float = Field(default=0, ge=-10_000, le=10_000)
    """How far that camera is to the robot's left."""
    camera_up_mm: float = Field(default=0, ge=-10_000, le=10_000)
    """How far that camera is above the robot's head."""
    camera_pan_deg: float = Field(default=0, ge=-180, le=180)
    """Where that camera points, as a pan of the robot's: positive to its left."""
    camera_tilt_deg: float = Field(default=0, ge=-90, le=90)
    """The same for tilt: positive down."""
    input: PoseTopic = "pose.landmarks"
    """The poses that the robot imitates. Following and nodding back use `nod.input`."""
    gain: float = Field(default=1, gt=0, le=5)
    """Degrees that the robot turns for each degree of the person's."""
    mirror: bool = False
    """When the person turns to their left, the robot turns to its right, like a mirror image."""
    dead_band_deg: float = Field(default=0.6, ge=0, le=20)
    """A person who has come to rest must turn this far before the robot imitates again."""
    neutral_yaw_deg: float = Field(default=0, ge=-90, le=90)
    """The person's yaw that puts the robot at home, until `headcue robot centre`."""
    neutral_pitch_deg: float = Field(default=0, ge=-90, le=90)
    """The same for pitch."""
    hold_s: float = Field(default=1.5, ge=0, le=3600)
    """How long the robot waits for a lost face before it eases home."""
    nod_deg: float | None = Field(default=None, ge=1, le=45)
    """The depth of the robot's nod. By default 10, or 6 with the camera in its head."""
    shake_deg: float | None = Field(default=None, ge=1, le=45)
    """The swing of the robot's shake. By default 20, or 12 with the camera in its head."""
    let_demo_move_real_robot: bool = False
    """Let the synthetic person move a robot other than the virtual one."""
    let_replay_move_real_robot: bool = False
    """Let a replayed recording move a robot other than the virtual one."""
    room: Path | None = None
    """An equirectangular photo for the virtual head to look at. By default, a generated room."""
    state_dir: Path | None = None
    """Where a stop and the mode are remembered. By default, the user's state folder."""
