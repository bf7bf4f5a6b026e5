"""The support vector regressors (Wall et al. 2017, III-B), as plain arrays.

The paper has one for yaw and one for pitch. A third corrects the roll that the line through the
eyes gives, since dlib misplaces the far eye of a turned face.
"""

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
ANGLES = ("yaw", "pitch", "roll")


class PoseSvr(NamedTuple):
    """Linear, so that the file holds no support vector: each of those is somebody's face."""

    weights: Array
    """(3, 136) a row for each of `ANGLES`."""
    bias_deg: Array
    """(3,)."""

    def predict(self, features: Array) -> Array:
        """(..., 136) to (..., 3) degrees."""
        return np.asarray(features @ self.weights.T + self.bias_deg)

    def save(self, path: Path) -> None:
        save_model(path, FORMAT, VERSION, self._asdict())

    @classmethod
    def load(cls, path: Path) -> "PoseSvr":
        arrays = load_model(path, FORMAT, VERSION, cls._fields)
        for name, shape in zip(cls._fields, ((3, FEATURE_COUNT), (3,)), strict=True):
            array = arrays[name]
            if array.shape != shape or array.dtype.kind != "f" or abs(array).max() > 1e4:
                raise UserError(f"{path} is damaged: {name} has the wrong form. Train it again.")
        return cls(*(arrays[name].astype(float) for name in cls._fields))
