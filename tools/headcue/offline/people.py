"""Joining face tracks into people, by their place in the picture. No face is recognised."""

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from headcue.messages.pose import Face, Poses
from headcue.motion.glitches import Sample
from headcue.motion.trajectories import MAX_GAP_S, Trajectories

FACE_WIDTH_MM = 145.0
REACH, LONE_REACH = 1.5, 1.0
"""How far from a person's place, in face widths, a track may be and still be theirs. More follows
people who shift while unseen, and joins neighbours. The second holds where no two people are ever
seen together, so that nothing but distance tells them apart."""
JUMP = 1.0
"""A face that moves this many widths between two frames has been cut to, or is another face."""
MIN_VISIBLE_S = 1.0
"""A place that shows a face for less time than this is a stray detection."""

Span = tuple[float, float]


class Place(NamedTuple):
    """A face's centre and width, in one unit."""

    x: float
    y: float
    width: float

    def distance(self, other: "Place") -> float:
        """In face widths."""
        return math.hypot(self.x - other.x, self.y - other.y) / max(self.width, other.width)


@dataclass(eq=False)
class Track:
    """One face id, for as long as it is seen without a gap or a jump."""

    face_id: int
    start_s: float
    end_s: float
    first: Face
    last: Face
    samples: list[Face]
    """Its first face, and one for each time that its length in frames has doubled."""
    frames: int = 1

    @property
    def seconds(self) -> float:
        return self.end_s - self.start_s


class Tracks:
    """`Trajectories` that also notes where and when each face is seen."""

    def __init__(self, end_at_jumps: bool = True) -> None:
        """The live detector goes on through a jump in place, if the angles allow."""
        self.tracks: list[Track] = []
        self._latest: dict[int, Track] = {}
        self._trajectories, self._end_at_jumps = Trajectories(), end_at_jumps

    def add(self, poses: Poses) -> list[tuple[int, Sample | None]]:
        """As `Trajectories.add`. A jump ends every trajectory, as a restart does."""
        time_s, jumped = poses.time_s, False
        for face in poses.faces:
            track = self._latest.get(face.face_id)
            if track and 0 <= time_s - track.end_s <= MAX_GAP_S:
                if not _jumps(track.last, face):
                    track.end_s, track.last = time_s, face
                    track.frames += 1
                    if track.frames.bit_count() == 1:
                        track.samples.append(face)
                    continue
                jumped = self._end_at_jumps
            self._latest[face.face_id] = Track(face.face_id, time_s, time_s, face, face, [face])
            self.tracks.append(self._latest[face.face_id])
        if not jumped:
            return self._trajectories.add(poses)
        ended = self._trajectories.add(Poses(stamp=0, time_s=0, run="a cut", faces=[]))
        return ended + self._trajectories.add(poses)


def _jumps(before: Face, after: Face) -> bool:
    """Millimetres come first, as they stay the same when a call changes its resolution."""
    if (before.x_mm or after.x_mm) and before.z_mm > 0:
        moved_mm = math.hypot(after.x_mm - before.x_mm, after.y_mm - before.y_mm)
        return moved_mm > JUMP * FACE_WIDTH_MM
    moved_px = math.hypot(after.u_px - before.u_px, after.v_px - before.v_px)
    return moved_px > JUMP * before.width_px > 0


@dataclass
class Person:
    tracks: list[Track] = field(default_factory=list)
    """In order of time. No two overlap."""

    @property
    def visible_s(self) -> float:
        return sum(end_s - start_s for start_s, end_s in self.seen_s())

    def seen_s(self) -> list[Span]:
        spans: list[Span] = []
        for track in self.tracks:
            bridged = spans and track.start_s - spans[-1][1] <= MAX_GAP_S
            spans.append((spans.pop()[0] if bridged else track.start_s, track.end_s))
        return spans

    def unseen_s(self, first_s: float, last_s: float) -> list[Span]:
        edges = [first_s, *(edge for span in self.seen_s() for edge in span), last_s]
        gaps = zip(edges[::2], edges[1::2], strict=True)
        return [(start_s, end_s) for start_s, end_s in gaps if end_s - start_s > MAX_GAP_S]

    def index_for(self, track: Track) -> int | None:
        """Where it would go among their tracks, unless they are in view meanwhile."""
        index = bisect_left(self.tracks, track.start_s, key=lambda own: own.end_s)
        is_free = index == len(self.tracks) or self.tracks[index].start_s > track.end_s
        return index if is_free else None


class People(Sequence[Person]):
    """From left to right, or from top to bottom where one is above another."""

    def __init__(self, tracks: Sequence[Track], mirrored: bool = False) -> None:
        """`mirrored` says that the poses were taken from the picture's mirror image."""
        faces = [face for track in tracks for face in track.samples]
        self._in_mm = all(f.z_mm > 0 for f in faces) and any(f.x_mm or f.y_mm for f in faces)
        self.placed = self._in_mm or any(face.u_px or face.v_px for face in faces)
        """Whether the poses say where faces are. If not, faces that are never seen together
        are one person, and otherwise each face id is a person."""
        self._homes = {track: self._usual_place(track) for track in tracks}
        can_join = self.placed or len(_most_at_once(tracks)) == 1
        people = self._joined(tracks) if can_join else _by_face_id(tracks)
        self._people = [p for p in people if p.visible_s >= MIN_VISIBLE_S] or people
        if self.placed:
            self._people = self._in_reading_order(self._people, -1 if mirrored else 1)
        self._by_face: defaultdict[int, list[tuple[float, int | None]]] = defaultdict(list)
        numbers = {track: n for n, person in enumerate(self._people) for track in person.tracks}
        for track in sorted(tracks, key=lambda track: track.start_s):
            self._by_face[track.face_id].append((track.start_s, numbers.get(track)))

    def __len__(self) -> int:
        return len(self._people)

    def __getitem__(self, number: int) -> Person:  # type: ignore[override]
        return self._people[number]

    def number_of(self, face_id: int, time_s: float) -> int | None:
        """Who had this face id at the time. None for a stray detection."""
        own = self._by_face[face_id]
        return own[max(bisect_right(own, time_s, key=lambda each: each[0]) - 1, 0)][1]

    def place(self, person: Person) -> Place:
        return self._homes[max(person.tracks, key=lambda track: track.seconds)]

    def _place(self, face: Face) -> Place:
        if self._in_mm:
            return Place(face.x_mm / face.z_mm, face.y_mm / face.z_mm, FACE_WIDTH_MM / face.z_mm)
        return Place(face.u_px, face.v_px, face.width_px if face.width_px > 0 else 100.0)

    def _usual_place(self, track: Track) -> Place:
        """The median of its later samples, since somebody may walk in and sit down."""
        places = [self._place(face) for face in (*track.samples[-3:], track.last)]
        return Place(*(sorted(values)[len(values) // 2] for values in zip(*places, strict=True)))

    def _joined(self, tracks: Sequence[Track]) -> list[Person]:
        """Those who are seen together are surely different people, so they come first. Each other
        track, longest first, goes to the nearest person who is not in view at the time."""
        seeds = _most_at_once([track for track in tracks if track.seconds >= MIN_VISIBLE_S])
        people = [(Person([track]), self._homes[track]) for track in seeds]
        for track in sorted(tracks, key=lambda track: -track.seconds):
            if track in seeds:
                continue
            offers = [
                (self._distance(track, person, home, index), number, index)
                for number, (person, home) in enumerate(people)
                if (index := person.index_for(track)) is not None
            ]
            distance, number, index = min(offers, default=(math.inf, 0, 0))
            if distance <= (REACH if len(seeds) > 1 else LONE_REACH):
                people[number][0].tracks.insert(index, track)
            else:
                people.append((Person([track]), self._homes[track]))
        return [person for person, _ in people]

    def _distance(self, track: Track, person: Person, home: Place, index: int) -> float:
        """From their usual place, or from where they were last seen before or first seen after."""
        ends = [(own.last, track.first) for own in person.tracks[max(index - 1, 0) : index]]
        ends += [(track.last, own.first) for own in person.tracks[index : index + 1]]
        steps = (self._place(one).distance(self._place(other)) for one, other in ends)
        return min(home.distance(self._homes[track]), *steps)

    def _in_reading_order(self, people: list[Person], sign: int) -> list[Person]:
        columns: list[list[Person]] = []
        for person in sorted(people, key=lambda person: sign * self.place(person).x):
            own, top = self.place(person), self.place(columns[-1][0] if columns else person)
            if not columns or abs(own.x - top.x) > min(own.width, abs(own.y - top.y)) / 2:
                columns.append([])
            columns[-1].append(person)
        return [p for column in columns for p in sorted(column, key=lambda p: self.place(p).y)]


def _by_face_id(tracks: Iterable[Track]) -> list[Person]:
    people: defaultdict[int, Person] = defaultdict(Person)
    for track in sorted(tracks, key=lambda track: (track.face_id, track.start_s)):
        people[track.face_id].tracks.append(track)
    return list(people.values())


def _most_at_once(tracks: Iterable[Track]) -> list[Track]:
    best: list[Track] = []
    in_view: list[Track] = []
    for track in sorted(tracks, key=lambda track: track.start_s):
        in_view = [other for other in in_view if other.end_s >= track.start_s] + [track]
        best = max(best, in_view, key=lambda group: (len(group), sum(t.seconds for t in group)))
    return best
