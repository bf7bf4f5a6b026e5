"""Gestures in recorded poses: exactly those that the services would have announced and judged."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from headcue.config.settings import Settings
from headcue.dialogue.judge import Judge
from headcue.messages.attention import Verdict
from headcue.messages.gesture import Gesture, GestureEnded
from headcue.messages.pose import Poses
from headcue.nod import storage
from headcue.nod.detector import Detector


class Judged(NamedTuple):
    gesture: GestureEnded
    answer_s: float | None
    """When a question that was already waiting would take it."""


def detect_gestures(poses: Iterable[Poses], settings: Settings) -> Iterator[GestureEnded]:
    """Each gesture once it is over, in the order that they were announced."""
    messages = _detector(settings).interleave(poses)
    ended = (Judged(m, None) for m in messages if isinstance(m, GestureEnded))
    return (judged.gesture for judged in _by_id(ended))


def judge_gestures(
    poses: Iterable[Poses], settings: Settings, judge: Judge | None = None
) -> Iterator[Judged]:
    """The same, with the judgement of each."""
    return _by_id(_pair(_with_verdicts(_detector(settings).interleave(poses), judge or Judge())))


def _detector(settings: Settings) -> Detector:
    return Detector(storage.load(settings.nod), settings.nod.sensitivity)


def _with_verdicts(
    messages: Iterable[Poses | Gesture], judge: Judge
) -> Iterator[GestureEnded | Verdict]:
    for message in messages:
        yield from judge.add(message)
        if type(message) is GestureEnded:
            yield message
    yield from judge.close()


def _pair(messages: Iterable[GestureEnded | Verdict]) -> Iterator[Judged]:
    """A gesture's end and its final verdict come in either order."""
    ended: dict[int | str, GestureEnded] = {}
    answers_s: dict[int | str, float] = {}
    concluded: set[int | str] = set()
    for message in messages:
        if isinstance(message, GestureEnded):
            ended[number := message.id] = message
        else:
            number = message.gesture.id
            if message.accepted:
                answers_s[number] = message.time_s
            if message.final:
                concluded.add(number)
        if number in ended and number in concluded:
            concluded.remove(number)
            yield Judged(ended.pop(number), answers_s.pop(number, None))


def _by_id(gestures: Iterable[Judged]) -> Iterator[Judged]:
    waiting: dict[int | str, Judged] = {}
    due = 1
    for judged in gestures:
        waiting[judged.gesture.id] = judged
        while due in waiting:
            yield waiting.pop(due)
            due += 1
