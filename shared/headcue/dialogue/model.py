"""The answer model: a logistic regression for each kind of gesture."""

import math
from functools import cache
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel

from headcue.dialogue.features import Features
from headcue.messages.attention import Doubt
from headcue.messages.gesture import GestureKind

SHIPPED = Path(__file__).parent / "answers.json"

_DOUBTS: tuple[Doubt, ...] = (
    "too small or slow", "too small or slow", "too few swings", "too small or slow",
    "off its axis", "head already moving",
)  # fmt: skip
"""In the order of the features."""


class Regression(BaseModel):
    typical: Features
    """The mean features of an answer."""
    logit: float
    """The log odds there."""
    weights: Features

    def probability(self, features: Features) -> float:
        return (1 + math.tanh((self.logit + sum(self._terms(features))) / 2)) / 2

    def doubt(self, features: Features) -> Doubt:
        """What lowers the odds most, against a typical answer."""
        return min(zip(self._terms(features), _DOUBTS, strict=True))[1]

    def _terms(self, features: Features) -> list[float]:
        return [w * (x - m) for w, x, m in zip(self.weights, features, self.typical, strict=True)]


class AnswerModel(BaseModel):
    format: Literal["headcue answer model"] = "headcue answer model"
    version: Literal[1] = 1
    kinds: dict[GestureKind, Regression]

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls.model_validate_json(path.read_bytes())


@cache
def shipped_model() -> AnswerModel:
    return AnswerModel.load(SHIPPED)
