"""Each head's unbroken motion, from a stream of poses that may break off, jump or start again."""

from headcue.messages.pose import Face, Poses
from headcue.motion.glitches import GlitchFilter, Sample
from headcue.motion.rotation import turn_deg

MAX_GAP_S = 0.35
"""A face unseen for longer is lost. Longer bridges more dropped frames, by guessing."""
MAX_SPEED_DEG_S = 1000.0
MIN_JUMP_DEG = 15.0
"""A change both this quick and this large is a cut or a slip of the tracker, and no motion."""


class _Trajectory:
    def __init__(self, face: Face, time_s: float) -> None:
        self._face = face
        self.last: Sample = (time_s, 0.0, 0.0, 0.0)
        self._glitches = GlitchFilter(self.last)

    def reaches(self, face: Face, time_s: float) -> bool:
        """Whether one head could have moved from the last pose to this one."""
        limit_deg = max(MAX_SPEED_DEG_S * (time_s - self.last[0]), MIN_JUMP_DEG)
        return (
            abs((face.yaw_deg - self._face.yaw_deg + 180) % 360 - 180) <= limit_deg
            and abs((face.pitch_deg - self._face.pitch_deg + 180) % 360 - 180) <= limit_deg
            and abs((face.roll_deg - self._face.roll_deg + 180) % 360 - 180) <= limit_deg
        )

    def extend(self, face: Face, time_s: float) -> tuple[Sample, ...]:
        (down, left, tilt), last = turn_deg(self._face, face), self.last
        self._face, self.last = face, (time_s, last[1] + down, last[2] + left, last[3] + tilt)
        return self._glitches.push(self.last)


class Trajectories:
    """The one way from poses to motion, for detecting, training and judging answers alike."""

    def __init__(self) -> None:
        self._open: dict[int, _Trajectory] = {}
        self._run, self._time_s = "", 0.0

    def add(self, poses: Poses) -> list[tuple[int, Sample | None]]:
        """Face ids with their new samples, in order. None ends that face's trajectory, and a
        sample that follows begins a new one."""
        time_s, trajectories = poses.time_s, self._open
        restarted = poses.run != self._run or time_s < self._time_s
        self._run, self._time_s = poses.run, time_s
        news: list[tuple[int, Sample | None]] = []
        for face_id, trajectory in list(trajectories.items()):
            if restarted or time_s - trajectory.last[0] > MAX_GAP_S:
                del trajectories[face_id]
                news.append((face_id, None))
        for face in poses.faces:
            face_id = face.face_id
            if known := trajectories.get(face_id):
                if time_s == known.last[0]:
                    continue
                if known.reaches(face, time_s):
                    for sample in known.extend(face, time_s):
                        news.append((face_id, sample))
                    continue
                news.append((face_id, None))
            trajectories[face_id] = _Trajectory(face, time_s)
            news.append((face_id, trajectories[face_id].last))
        return news


class SharedTrajectories(Trajectories):
    """For several readers in one process, each of which adds every message."""

    _newest: Poses | None = None

    def add(self, poses: Poses) -> list[tuple[int, Sample | None]]:
        if poses is not self._newest:
            self._newest, self._news = poses, super().add(poses)
        return self._news
