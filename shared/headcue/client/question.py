"""What became of a yes-or-no question. No sockets, no clock."""

import math
from dataclasses import dataclass
from typing import Literal

from headcue.bus.detector_monitor import DetectorMonitor
from headcue.bus.service import Now
from headcue.dialogue.judge import Judge
from headcue.errors import UserError
from headcue.messages.attention import DEFAULT_MIN_PROBABILITY, AttentionState, Verdict
from headcue.messages.base import Message
from headcue.messages.gesture import Gesture
from headcue.messages.pose import Poses
from headcue.messages.status import SILENT_S

Reply = Literal["yes", "no", "no answer", "nobody visible"]

EARLY_S = 0.15
"""A detector may place a gesture's start this much early. A prompt answer must still count."""
POSE_VALID_S = 0.5
"""A pose with a face counts as the person being in view for at most this long."""
SEEN_SHARE = 0.5
"""Someone seen for less of the wait than this may well have answered out of sight."""
MAX_LAG_S, LAG_POSES = 0.5, 5
"""If even the quickest of this many poses seems older, the camera's clock is taken to be off."""
BACKLOG_S = 0.005
"""Poses that come closer together than this have waited unread, and say nothing about clocks."""
MAX_SINCE_S = 60.0
"""A `since` further than this from now is from another clock, not from the question's start."""
DISCOVERY_S = 0.75
"""By then, a new subscriber has had a message from every sender that is running."""
UNWATCHED_S = 0.25
"""The detector may be unconfirmed for this much at the end of a wait: no gesture is so short."""
VERDICT_WAIT_S = 0.5
"""A gesture that the attention service has not judged this long after it could, it has missed."""
POLL_S = 0.02


class DetectorDownError(UserError):
    """The detector did not run for the whole wait, so the person may have answered unseen."""


@dataclass(frozen=True)
class Answer:
    reply: Reply
    gesture: Gesture | None = None
    """The nod or the shake, for `yes` and `no`."""
    probability: float | None = None
    """For those: that it was meant as the answer, as `answer.verdict` gives it."""

    def __bool__(self) -> bool:
        """So that `if answer:` takes nothing but a nod for consent."""
        return self.reply == "yes"


def began_stamp(gesture: Gesture) -> float:
    """When an announced gesture began, in UTC seconds. Its `stamp` is when it was recognised."""
    return gesture.stamp - max(0.0, gesture.detected_s - gesture.start_s)


class Question:
    """`since` is when it was asked, in UTC seconds. By default, now.

    Give it every message with `note`, and call `decide` after each, or after `wait_s` at most.
    It takes the attention service's verdicts. If it `judges`, it falls back on its own for the
    gestures that the service misses: by the same class, without the motion from before the call.
    """

    def __init__(
        self,
        now: Now,
        since: float | None = None,
        face_id: int | None = None,
        timeout_s: float = math.inf,
        detector: DetectorMonitor | None = None,
        min_probability: float = DEFAULT_MIN_PROBABILITY,
        judges: bool = True,
    ):
        if not 0 <= min_probability <= 1:
            raise UserError(f"min_probability is {min_probability}. Give a number from 0 to 1.")
        ago_s = 0.0 if since is None else now.stamp - since
        if not abs(ago_s) <= MAX_SINCE_S:
            raise UserError(
                f"since is {since:.0f}, and the time is {now.stamp:.0f}. Give the question's start "
                f"in UTC seconds, as from time.time(), at most {MAX_SINCE_S:.0f} s ago."
            )
        self._since_s = now.steady_s - ago_s  # on the monotonic clock, which never steps
        self._face_id, self._min_probability = face_id, min_probability
        self._judge = Judge() if judges else None
        self._served_s = -math.inf
        self._judged: set[tuple[str, int | str]] = set()  # by the service
        self._held: list[tuple[float, Verdict]] = []  # own answers, each with when it counts
        self._detector = detector or DetectorMonitor()
        self._asked_s = self._posed_s = now.steady_s
        self._deadline_s = now.steady_s + timeout_s
        self._seen_s = 0.0
        self._least_lag_s = math.inf
        self._live_poses = 0
        self._live_source = False
        self._replayed: Answer | None = None

    def note(self, message: Message, now: Now, delayed: bool = False) -> Answer | None:
        """The answer, if this message is one. `now` is its arrival, unless it was `delayed`."""
        if isinstance(message, Poses):
            self._note_poses(message, now)
        if isinstance(message, AttentionState):
            self._served_s = now.steady_s
        elif isinstance(message, Verdict):
            if message.doubt != "not seen":
                self._judged.add(message.gesture.key)
            if self._takes(message, now, delayed):
                return self._answer(message)
        elif self._judge and isinstance(message, Poses | Gesture):
            served = now.steady_s - self._served_s <= SILENT_S
            due_s = now.steady_s + (VERDICT_WAIT_S if served else 0)
            self._held += [
                (due_s, own) for own in self._judge.add(message) if self._takes(own, now, delayed)
            ]
        return self._own_answer(now)

    def wait_s(self, now: Now) -> float:
        """How long `decide` can be left uncalled if no message comes."""
        left_s = self._deadline_s - now.steady_s
        return POLL_S if left_s <= 0 or self._held or self._replayed is not None else left_s

    def decide(self, now: Now) -> Answer | None:
        """The answer that the passing of time gives, if any. It may raise `DetectorDownError`."""
        if (own := self._own_answer(now)) is not None or self._held:
            return own
        waited_s, over = now.steady_s - self._asked_s, now.steady_s >= self._deadline_s
        if self._replayed is not None and not self._live_source:
            return self._replayed if over or waited_s >= DISCOVERY_S else None
        if not over:
            return None
        answer = self.unanswered(now)
        return answer if self._detector_ran(now, answer.reply == "no answer") else None

    def unanswered(self, now: Now) -> Answer:
        """The reply if the wait ends now."""
        seen = self._seen_s > SEEN_SHARE * (now.steady_s - self._asked_s)
        return Answer("no answer" if seen else "nobody visible")

    def _own_answer(self, now: Now) -> Answer | None:
        self._held = [held for held in self._held if held[1].gesture.key not in self._judged]
        if self._held and self._held[0][0] <= now.steady_s:
            return self._answer(self._held.pop(0)[1])
        return None

    def _answer(self, verdict: Verdict) -> Answer | None:
        reply: Reply = "yes" if verdict.gesture.kind == "nod" else "no"
        # A replay marks only the verdict, and not the gesture inside it.
        gesture = verdict.gesture.model_copy(update={"origin": verdict.origin})
        answer = Answer(reply, gesture, verdict.probability)
        if verdict.origin != "replay":
            return answer
        if self._replayed is None:  # it counts once no live person turns out to be asked
            self._replayed = answer
        return None

    def _takes(self, verdict: Verdict, now: Now, delayed: bool) -> bool:
        asked = self._face_id
        theirs = verdict.by_addressee if asked is None else verdict.gesture.face_id == asked
        probable = verdict.probability >= self._min_probability
        return theirs and probable and self._began_in_time(verdict, now, delayed)

    def _detector_ran(self, now: Now, seen: bool) -> bool:
        """False while that is not yet known. If it did not, this raises."""
        detector = self._detector
        if (last := detector.last_heard(now.steady_s)) is None:
            return detector.informed or not seen or now.steady_s - self._asked_s >= DISCOVERY_S
        if last.silent_s >= SILENT_S:
            fault = f"has been silent for {last.silent_s:.0f} s"
        elif detector.unbroken_since_s > self._asked_s + DISCOVERY_S:
            fault = "was down for part of the wait"
        elif detector.starved and seen:
            fault = "gets no poses"
        else:
            return detector.received_s >= self._deadline_s - UNWATCHED_S
        raise DetectorDownError(
            f"The gesture detector ({last.source}) {fault}, so an answer may have been missed. "
            "Check `headcue status`, and ask again."
        )

    def _note_poses(self, poses: Poses, now: Now) -> None:
        self._live_source |= poses.origin != "replay"
        if any(self._face_id in (None, face.face_id) for face in poses.faces):
            self._seen_s += min(now.steady_s - self._posed_s, POSE_VALID_S)
        self._live_poses += now.steady_s - self._posed_s > BACKLOG_S
        self._posed_s = now.steady_s
        self._least_lag_s = min(self._least_lag_s, now.stamp - poses.stamp)

    def _began_in_time(self, verdict: Verdict, now: Now, delayed: bool) -> bool:
        # Nothing arrives before it is stamped, so the least lag bounds the camera's clock error.
        own_lag_s = now.stamp - verdict.stamp
        lag_s = self._least_lag_s if delayed else min(self._least_lag_s, own_lag_s)
        behind = lag_s > MAX_LAG_S and self._live_poses >= LAG_POSES
        age_s = own_lag_s - (lag_s if lag_s < 0 or behind else 0.0)
        if age_s < 0:  # stamped before a clock stepped back, so of any age
            return False
        gesture = verdict.gesture
        began_ago_s = age_s + verdict.time_s - min(gesture.start_s + EARLY_S, gesture.detected_s)
        return now.steady_s - began_ago_s >= self._since_s
