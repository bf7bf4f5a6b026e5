"""One network on LiteRT, on one thread."""

import os
from pathlib import Path

import cv2
import numpy as np
from ai_edge_litert.interpreter import Interpreter

from headcue.arrays import Array, kernel


class LiteRtModel:
    def __init__(self, path: Path, lowest_input: float):
        """The network takes RGB values from `lowest_input` to 1."""
        self._lowest = np.float32(lowest_input)
        # LiteRT announces its delegate on the C library's stderr, and has no switch for that.
        stderr_fd = os.dup(2)
        try:
            with Path(os.devnull).open("wb") as nowhere:
                os.dup2(nowhere.fileno(), 2)
            self._interpreter = Interpreter(model_content=path.read_bytes(), num_threads=1)
            self._interpreter.allocate_tensors()
        finally:
            os.dup2(stderr_fd, 2)
            os.close(stderr_fd)
        (given,) = self._interpreter.get_input_details()
        self.side_px = int(given["shape"][1])
        self._input = self._interpreter.tensor(given["index"])
        self._outputs = [output["index"] for output in self._interpreter.get_output_details()]
        self._interpreter.invoke()  # the first run allocates, which would delay the first frame

    def run(self, square: Array) -> list[Array]:
        """`square` is a BGR image of `side_px` each way."""
        square = cv2.cvtColor(square, cv2.COLOR_BGR2RGB)
        _scale(square.ravel(), self._lowest, self._input().ravel())
        self._interpreter.invoke()
        return [self._interpreter.get_tensor(index) for index in self._outputs]


@kernel
def _scale(levels: Array, lowest: np.float32, values: Array) -> None:
    factor = (np.float32(1) - lowest) / np.float32(255)
    for i in range(len(levels)):
        values[i] = np.float32(levels[i]) * factor + lowest
