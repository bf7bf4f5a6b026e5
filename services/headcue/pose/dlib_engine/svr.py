"""The two support vector regressors (Wall et al. 2017, III-B), as plain arrays."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from headcue.arrays import Array
from headcue.errors import UserError
from headcue.files.model import load_model, save_model
from headcue.pose.dlib_engine.features import FEATURE_COUNT

FORMAT = "headcue pose SVR"
VERSION = 1
SHIPPED = Path(__file__).with_name("svr.npz")
ANGLES = ("yaw", "pitch")


class PoseSvr(NamedTuple):
    """Linear, so that the file holds no support vector: each of those is somebody's face."""

    weights: Array
    """(2, 136) for yaw and pitch."""
    bias_deg: Array
    """(2,)."""

    def predict(self, features: Array) -> Array:
        """(..., 136) to (..., 2) yaw and pitch in degrees."""
        return np.asarray(features @ self.weights.T + self.bias_deg)

    def save(self, path: Path) -> None:
        save_model(path, FORMAT, VERSION, self._asdict())

    @classmethod
    def load(cls, path: Path) -> "PoseSvr":
        arrays = load_model(path, FORMAT, VERSION, cls._fields)
        for name, shape in zip(cls._fields, ((2, FEATURE_COUNT), (2,)), strict=True):
            if arrays[name].shape != shape or arrays[name].dtype.kind != "f":
                raise UserError(f"{path} is damaged: {name} has the wrong form. Train it again.")
        return cls(*(arrays[name] for name in cls._fields))
