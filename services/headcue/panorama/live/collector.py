"""From frames and joints to snapshots on disk."""

from collections import deque

import cv2

from headcue.arrays import Array
from headcue.errors import UserError
from headcue.geometry.camera import Camera
from headcue.media.frames import to_image
from headcue.media.photos import read_photo
from headcue.messages.camera import Frame
from headcue.messages.robot import RobotState
from headcue.panorama.compositing.compositor import Equirectangular
from headcue.panorama.folder import MAX_PHOTOS, check_size
from headcue.panorama.live.coverage import Quality
from headcue.panorama.live.joint_trace import DELAYS_S, JointTrace, angles_at, still_trace, trace_at
from headcue.panorama.live.store import CameraInfo, Snapshot, Store
from headcue.panorama.live.sweep import Sweep
from headcue.robot.joints import JointHistory

SNAPSHOT_QUALITY, PREVIEW_QUALITY = 95, 80
MAX_WAITING = 10
"""Frames that wait for their joints. Beyond this, newer ones are passed over."""
MAX_WAIT_S = 1.0
MAX_UNPAIRED = 20
"""This many frames in a row without joints are reported."""
RESTORED_AT_ONCE = 8
"""After a restart, snapshots are read back this many at a time, between heartbeats."""


class Collector:
    """Pairs frames with joints and stores the useful ones. A reset replaces it."""

    def __init__(self, store: Store) -> None:
        cv2.setNumThreads(1)
        self._store = store
        self._joints = JointHistory()
        self._waiting: deque[Frame] = deque()
        self._unpaired = 0
        self.sweep = self._sweep_for(store.status.source) if store.status.source else None
        self._time_s = 0.0

    @property
    def restoring(self) -> bool:
        return self.sweep is not None and len(self.sweep.traces) < len(self._store.snapshots)

    def restore_some(self) -> None:
        """If a snapshot is lost or changed, the rest stay on disk and a new sweep begins."""
        folder, source = self._store.folder, self._store.status.source
        if not (self.sweep and folder and source):
            return
        rest = self._store.snapshots[len(self.sweep.traces) :]
        for file, pan_deg, tilt_deg, blurred in rest[:RESTORED_AT_ONCE]:
            try:
                image = read_photo(folder / file)
                if image.shape[:2] != (source.height, source.width):
                    raise UserError(f"{folder / file} has changed its size.")
            except UserError as error:
                self.sweep = None
                self._store.reset()
                raise UserError(f"{error} A new panorama was begun.") from None
            quality = Quality.BLURRED if blurred else Quality.SHARP
            self.sweep.add(image, still_trace(pan_deg, tilt_deg), quality)

    def push(self, message: Frame | RobotState) -> bool:
        """Whether this led to a snapshot."""
        if isinstance(message, RobotState):
            self._joints.add(message)
        elif not self.restoring:
            while self._waiting and abs(message.stamp - self._waiting[0].stamp) > MAX_WAIT_S:
                self._waiting.popleft()
                self._unpaired += 1
            if len(self._waiting) < MAX_WAITING:
                self._waiting.append(message)
        taken = False
        newest_stamp = self._joints.newest_stamp
        while (
            newest_stamp is not None
            and self._waiting
            and self._waiting[0].stamp - DELAYS_S[0] <= newest_stamp
        ):
            frame = self._waiting.popleft()
            trace = trace_at(self._joints, frame.stamp)
            self._unpaired = 0 if trace else self._unpaired + 1
            taken |= trace is not None and self._consider(frame, trace)
        return taken

    @property
    def trouble(self) -> str | None:
        if self._unpaired >= MAX_UNPAIRED:
            return (
                "No robot.state has a stamp near those of robot.frame. "
                "Check that the robot is connected, and that the machines' clocks agree."
            )
        if len(self._store.snapshots) >= MAX_PHOTOS:
            return f"The panorama has its limit of {MAX_PHOTOS} snapshots. Save it, and reset."
        return None

    def preview(self, stamp: float) -> tuple[Frame, Equirectangular] | None:
        if not (self.sweep and self.sweep.traces and (source := self._store.status.source)):
            return None
        picture = self.sweep.preview.picture()
        height, width = picture.image.shape[:2]
        frame = Frame(
            stamp=stamp,
            origin=source.origin,
            time_s=self._time_s,
            width=width,
            height=height,
            encoding="jpeg",
            data=_jpeg(picture.image, PREVIEW_QUALITY),
        )
        return frame, picture

    def _consider(self, frame: Frame, trace: JointTrace) -> bool:
        store = self._store
        source = CameraInfo(
            width=frame.width, height=frame.height, hfov_deg=frame.hfov_deg, origin=frame.origin
        )
        if (begun := store.status.source) and begun.virtual and not frame.virtual:
            self.sweep = begun = None  # a real camera has taken over
            store.reset()
        if not begun or begun.virtual is not None:
            source.virtual = bool(frame.virtual)
        if begun not in (None, source):
            raise UserError(
                "The robot's camera is not the one that this panorama was begun with: its size, "
                "field of view or origin differs. Run `headcue panorama reset`."
            )
        check_size((frame.width, frame.height), "The robot's frames")
        sweep = self.sweep = self.sweep or self._sweep_for(source)
        useful_qualities = sweep.useful_qualities(trace)
        if not useful_qualities or len(store.snapshots) >= MAX_PHOTOS:
            return False
        image = to_image(frame)
        quality = sweep.quality_of(image, trace)
        if quality is None or quality not in useful_qualities:
            return False
        jpeg = frame.data if frame.encoding == "jpeg" else _jpeg(image, SNAPSHOT_QUALITY)
        name = store.write_photo(jpeg, source)
        sweep.add(image, trace, quality)
        self._time_s = frame.time_s
        # Every line is written again, because a better delay corrects them all.
        angles = angles_at(sweep.traces, sweep.delay.mean_s).tolist()
        snapshots = [*store.snapshots, Snapshot(name, 0, 0, int(quality == Quality.BLURRED))]
        store.write_angles(
            [
                Snapshot(snapshot.file, pan_deg, tilt_deg, snapshot.blurred)
                for snapshot, (pan_deg, tilt_deg) in zip(snapshots, angles, strict=True)
            ]
        )
        store.update(coverage=sweep.coverage.share, delay_s=sweep.known_delay_s)
        return True

    def _sweep_for(self, source: CameraInfo) -> Sweep:
        camera = Camera.with_hfov(source.width, source.height, source.hfov_deg)
        return Sweep(camera, self._store.status.delay_s)


def _jpeg(image: Array, quality: int) -> bytes:
    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()
