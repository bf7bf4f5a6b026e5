"""The texture model on disk: what `headcue train tracker` learns about faces."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from headcue.arrays import Array
from headcue.errors import UserError
from headcue.files.model import load_model, save_model
from headcue.tracker.likelihood import COMPONENTS, PATCH_POINTS_MM, SECTORS, Subspaces
from headcue.tracker.mesh import Mesh
from headcue.tracker.refiner import LAYER_INPUTS, LAYER_OUTPUTS

FORMAT = "headcue texture model"
VERSION = 1
SHIPPED_TEXTURE = Path(__file__).with_name("models") / "texture.npz"
_LAYERS = tuple(f"layer_{index}" for index in range(len(LAYER_INPUTS)))


class TextureModel(NamedTuple):
    mesh: Mesh
    """The one that the patches were warped with. They mean nothing on another."""
    subspaces: Subspaces
    layers: list[Array]
    """The learned refiner's weights."""
    left_out: list[str]
    """Patterns of the file names that training did not see."""


def save_texture(path: Path, model: TextureModel) -> None:
    layers = {name: w.astype(np.float16) for name, w in zip(_LAYERS, model.layers, strict=True)}
    arrays = model.mesh._asdict() | model.subspaces._asdict() | layers
    save_model(path, FORMAT, VERSION, arrays | {"left_out": np.array(model.left_out, str)})


def load_texture(path: Path | None = None) -> TextureModel:
    path = path or SHIPPED_TEXTURE
    arrays = load_model(
        path, FORMAT, VERSION, (*Mesh._fields, *Subspaces._fields, *_LAYERS, "left_out")
    )
    mesh = Mesh(*(arrays[name] for name in Mesh._fields))
    vertices, triangles, pixels = mesh.vertices_mm.size // 3, mesh.triangles, len(PATCH_POINTS_MM)
    sizes = [
        *((vertices, 3), (triangles.size // 3, 3), (6, vertices, 3), (6, vertices, 3)),
        *((len(SECTORS), *rest) for rest in ([pixels], [COMPONENTS, pixels], [COMPONENTS], [])),
        *zip((inputs + 1 for inputs in LAYER_INPUTS), LAYER_OUTPUTS, strict=True),
    ]
    found = [arrays[name] for name in (*Mesh._fields, *Subspaces._fields, *_LAYERS)]
    if (
        [array.shape for array in found] != sizes
        or "".join(array.dtype.kind for array in found) != "fi".ljust(len(found), "f")
        or not np.isin(triangles, np.arange(vertices)).all()
    ):
        raise UserError(f"{path} is damaged: its arrays do not fit together. Train it again.")
    subspaces = Subspaces(*(arrays[name].astype(np.float32) for name in Subspaces._fields))
    layers = [arrays[name] for name in _LAYERS]
    return TextureModel(mesh, subspaces, layers, arrays["left_out"].ravel().tolist())
