"""Verdicts on gestures: whose they are, and how probably they are answers."""

from dataclasses import dataclass

from headcue.dialogue.addressee import Addressee
from headcue.dialogue.candidates import Candidates, Check, Closed
from headcue.dialogue.features import Features
from headcue.dialogue.model import AnswerModel, shipped_model
from headcue.messages.attention import DEFAULT_MIN_PROBABILITY, Doubt, Verdict
from headcue.messages.gesture import Gesture
from headcue.messages.pose import Poses
from headcue.motion.trajectories import Trajectories

DIGITS = 3
"""Of a probability. A rise that does not show in them is not worth a verdict."""


@dataclass
class _Best:
    """A gesture's best check so far. One made as the addressee beats any that was not."""

    by_addressee: bool = False
    probability: float = -1.0
    features: Features | None = None
    accepted: bool = False


class Judge:
    """Give it every pose message and gesture message, in the order that they come."""

    def __init__(
        self, model: AnswerModel | None = None, trajectories: Trajectories | None = None
    ) -> None:
        self.addressee = Addressee()
        self._model = model or shipped_model()
        self._candidates = Candidates(trajectories)
        self._best: dict[tuple[str, int | str], _Best] = {}

    def add(self, message: Poses | Gesture) -> list[Verdict]:
        steps = self._candidates.add(message)
        # First, since a restart in these poses would forget whose the gestures are that it ends.
        verdicts = self._verdicts(steps) if steps else []
        if isinstance(message, Poses):
            self.addressee.add(message)
        return verdicts

    def close(self) -> list[Verdict]:
        """The poses have stopped."""
        verdicts = self._verdicts(self._candidates.close())
        self.addressee.clear()
        return verdicts

    def _verdicts(self, steps: list[Check | Closed]) -> list[Verdict]:
        verdicts = (self._check(s) if isinstance(s, Check) else self._conclude(s) for s in steps)
        return [verdict for verdict in verdicts if verdict]

    def _check(self, check: Check) -> Verdict | None:
        gesture, features = check.gesture, check.features
        best, regression = self._best.get(gesture.key, _Best()), self._model.kinds[gesture.kind]
        probability = round(regression.probability(features), DIGITS) if features else 0.0
        by_addressee = self.addressee.may_answer(gesture.face_id, gesture.detected_s)
        if (by_addressee, probability) <= (best.by_addressee, best.probability):
            return None
        good = by_addressee and probability >= DEFAULT_MIN_PROBABILITY
        self._best[gesture.key] = new = _Best(by_addressee, probability, features, good)
        return _verdict(gesture, check.time_s, new, accepted=good and not best.accepted)

    def _conclude(self, closed: Closed) -> Verdict:
        gesture = closed.gesture
        unseen = _Best(self.addressee.may_answer(gesture.face_id), 0.0)
        best = self._best.pop(gesture.key, unseen)
        verdict = _verdict(gesture, closed.time_s, best, accepted=False)
        verdict.final = True
        if not best.accepted:
            verdict.doubt = self._doubt(gesture, best) if closed.seen else "not seen"
        return verdict

    def _doubt(self, gesture: Gesture, best: _Best) -> Doubt:
        if not best.by_addressee:
            away = self.addressee.is_turned_away(gesture.face_id)
            return "turned away" if away else "not the addressee"
        if best.features is None:
            return "too few swings"
        return self._model.kinds[gesture.kind].doubt(best.features)


def _verdict(gesture: Gesture, time_s: float, best: _Best, accepted: bool) -> Verdict:
    return Verdict(
        stamp=gesture.stamp + (time_s - gesture.detected_s),
        origin=gesture.origin,
        gesture=gesture,
        time_s=time_s,
        probability=best.probability,
        by_addressee=best.by_addressee,
        accepted=accepted,
    )
