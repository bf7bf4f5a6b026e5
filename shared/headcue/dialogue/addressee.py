"""The addressee: the person who is near the camera and faces it."""

import math
from dataclasses import dataclass

from headcue.messages.pose import Face, Poses
from headcue.motion.rotation import has_position, off_camera_deg

AWAY_DEG, TOWARDS_DEG = 40.0, 32.0
"""A head has turned away beyond the first angle from the line of sight, and back within the
second."""
PITCH_SHARE = 0.7
"""Pitch counts for less, because a camera is often well above or below what people look at."""
SMOOTHING_S = 0.5
"""The time constant of the head's direction. Less takes a wide shake for turning away."""
FURTHER = 1.3
"""This many times another's distance is clearly further off. Heads differ in size by a tenth."""
ARRIVAL_S = 0.7
"""A face must have been in view for this long to count against the addressee."""
HOLD_S = 2.0
"""The addressee stays for this long while out of sight, turned away, or behind somebody."""
VACANCY_S = 6.0
"""Nobody clearly further off follows them for this long, which outlasts a usual question."""
SAME_PLACE_MM = 250.0
"""A new face this near to where the addressee was lost is the same person under a new id."""


@dataclass(eq=False)
class _Person:
    face: Face
    first_s: float
    seen_s: float
    aside_deg: float
    below_deg: float
    facing: bool = True
    passed_over_s: float = -math.inf
    """When they were last turned away, or well in view without being the addressee."""

    def see(self, face: Face, time_s: float) -> None:
        share = 1 - math.exp((self.seen_s - time_s) / SMOOTHING_S)
        aside_deg, below_deg = off_camera_deg(face)
        self.aside_deg += share * (aside_deg - self.aside_deg)
        self.below_deg += share * (below_deg - self.below_deg)
        limit_deg = AWAY_DEG if self.facing else TOWARDS_DEG
        self.facing = math.hypot(self.aside_deg, PITCH_SHARE * self.below_deg) < limit_deg
        self.face, self.seen_s = face, time_s


class Addressee:
    """Give `add` every pose message. `face_id` is None while there is no addressee."""

    def __init__(self) -> None:
        self.face_id: int | None = None
        self.turns: list[tuple[int, bool]] = []
        """Who turned in the newest poses, each with whether they now face the camera."""
        self._people: dict[int, _Person] = {}
        self._last: _Person | None = None  # the present addressee, or else the one before
        self._qualified_s = self._opened_s = -math.inf
        self._run, self._time_s = "", -math.inf

    @property
    def facing(self) -> list[int]:
        """Those in the newest poses who face the camera."""
        return [i for i, p in self._people.items() if p.facing and p.seen_s == self._time_s]

    def is_turned_away(self, face_id: int) -> bool:
        return face_id in self._people and not self._people[face_id].facing

    def may_answer(self, face_id: int, since_s: float = math.inf) -> bool:
        """The addressee may, if they have faced the camera as the addressee since that time, and
        nobody clearly nearer faces it. With no poses to go by, anyone may."""
        if face_id != self.face_id or not (person := self._people.get(face_id)):
            return not self._people
        nearest = min((_depth(self._people[i].face) for i in self.facing), default=math.inf)
        in_front = _depth(person.face) <= FURTHER * nearest
        return person.facing and in_front and person.passed_over_s < since_s

    def add(self, poses: Poses) -> None:
        time_s = poses.time_s
        if poses.run != self._run or time_s < self._time_s:
            self.clear()
        self._run, self._time_s = poses.run, time_s
        self.turns, present = [], []
        for face in poses.faces:
            if (person := self._people.get(face.face_id)) is None:
                person = self._people[face.face_id] = _Person(
                    face, time_s, time_s, *off_camera_deg(face)
                )
            faced = person.facing
            person.see(face, time_s)
            if person.facing != faced and person.first_s < time_s:
                self.turns.append((face.face_id, person.facing))
            present.append(person)
        if len(present) < len(self._people):
            self._people = {i: p for i, p in self._people.items() if time_s - p.seen_s <= HOLD_S}
        self._choose(present, time_s)
        for person in present:
            settled = time_s - person.first_s >= ARRIVAL_S
            if not person.facing or (settled and person.face.face_id != self.face_id):
                person.passed_over_s = time_s

    def clear(self) -> None:
        """Forget everyone, because the poses have stopped or started again."""
        self.face_id, self.turns, self._people, self._last = None, [], {}, None

    def _choose(self, present: list[_Person], time_s: float) -> None:
        last = self._last if time_s - self._qualified_s <= VACANCY_S else None
        if last is None:
            self._opened_s = time_s
        elif time_s - self._opened_s < ARRIVAL_S and last in present:
            # Faces that come into view together are found one by one: choose again.
            last = None if any(person.first_s == time_s for person in present) else last
        if last and present == [last] and last.facing:  # the usual case
            self.face_id, self._qualified_s = last.face.face_id, time_s
            return
        rivals = [p for p in present if not last or p is last or time_s - p.first_s >= ARRIVAL_S]
        if last and last.seen_s < time_s:
            rivals += [p for p in present if _is_found_again(last, p)]
        nearest = min((_depth(p.face) for p in [*rivals, *filter(None, [last])]), default=math.inf)
        qualified = [p for p in rivals if p.facing and _depth(p.face) <= FURTHER * nearest]
        if last and time_s - self._qualified_s <= HOLD_S:
            qualified = [p for p in qualified if _may_succeed(last, p)]
            if not qualified:
                return
        chosen = min(qualified, key=lambda p: (p is not last, _distance(p.face)), default=None)
        self.face_id = chosen.face.face_id if chosen else None
        if chosen:
            self._last, self._qualified_s = chosen, time_s


def _may_succeed(held: _Person, other: _Person) -> bool:
    clearly_nearer = FURTHER * _depth(other.face) < _depth(held.face)
    return other is held or clearly_nearer or _is_found_again(held, other)


def _is_found_again(lost: _Person, new: _Person) -> bool:
    apart_mm = math.hypot(new.face.x_mm - lost.face.x_mm, new.face.y_mm - lost.face.y_mm)
    return new.first_s > lost.seen_s and apart_mm < SAME_PLACE_MM


def _depth(face: Face) -> float:
    """In millimetres or, from poses with no positions, in some other unit."""
    return face.z_mm if has_position(face) else 1 / max(face.width_px, 1)


def _distance(face: Face) -> float:
    """Of two faces at one depth, this prefers the one in the middle of the picture."""
    return math.hypot(face.x_mm, face.y_mm, _depth(face))
