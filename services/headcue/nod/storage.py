"""The model files of both detectors."""

import operator
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from headcue.arrays import Array
from headcue.config.nod import NodSettings
from headcue.errors import UserError
from headcue.files.model import load_model, save_model
from headcue.nod.learned import Ensemble
from headcue.nod.scorer import Model

if TYPE_CHECKING:
    from headcue.nod.dtw import Prototype

FORMAT, VERSION = "headcue gesture model", 1
SHIPPED = Path(__file__).parent / "models"
_NETWORK = ("entry", "layers", "memory", "exit", "thresholds")


def load(settings: NodSettings) -> Model:
    path = settings.model or SHIPPED / f"{settings.detector}.npz"
    arrays = load_model(path, FORMAT, VERSION, ["detector"])
    if settings.detector == "dtw" and str(arrays["detector"]) == "learned":
        raise UserError(f"{path} holds the learned detector, not dtw. Choose one of the two.")
    try:
        if arrays["detector"] == "dtw":
            return _prototypes(arrays, settings.prototypes)
        if arrays["detector"] != "learned":
            raise ValueError
        with np.errstate(over="raise"):
            entry, layers, memory, exit_, thresholds = (
                _numbers(arrays[name], np.float32) for name in _NETWORK
            )
        return Ensemble(entry, layers, memory, exit_, thresholds)
    except (LookupError, ValueError, TypeError, FloatingPointError):
        raise UserError(
            f"{path} is damaged: its arrays do not fit together. Train it again."
        ) from None


def save_network(path: Path, network: Ensemble) -> None:
    arrays = {name: getattr(network, name) for name in _NETWORK}
    save_model(path, FORMAT, VERSION, {"detector": np.array("learned"), **arrays})


def save_prototypes(path: Path, forms: Mapping[str, Sequence["Prototype"]]) -> None:
    """`forms` is keyed by the values of the setting `nod.prototypes`."""
    prototypes = [prototype for form in forms.values() for prototype in form]
    arrays = {
        "detector": np.array("dtw"),
        "forms": np.array([name for name, form in forms.items() for _ in form]),
        "axes": np.array([prototype.axis for prototype in prototypes]),
        "thresholds": np.array([prototype.thresholds for prototype in prototypes]),
        **{f"slopes_deg_{index}": p.slopes_deg for index, p in enumerate(prototypes)},
    }
    save_model(path, FORMAT, VERSION, arrays)


def _prototypes(arrays: Mapping[str, Array], form: str) -> Model:
    from headcue.nod.dtw import DtwModel, Prototype  # which loads numba

    prototypes = [
        Prototype(
            operator.index(arrays["axes"][index]),
            _numbers(arrays[f"slopes_deg_{index}"], np.float64),
            _numbers(arrays["thresholds"][index], np.float64),
        )
        for index in np.flatnonzero(arrays["forms"] == form)
    ]
    if not prototypes:
        raise ValueError
    return DtwModel(prototypes)


def _numbers(array: Array, dtype: type) -> Array:
    return np.asarray(array).astype(dtype, order="C", casting="same_kind")
