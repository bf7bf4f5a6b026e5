"""One member of the learned detector in PyTorch, and the loss that it is trained by."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from headcue.nod.learned import FEATURES, OUTPUTS, TAPS, Ensemble
from headcue.training.gestures.clips import SAMPLES
from headcue.training.gestures.targets import (
    AGE,
    BAGS,
    EVENT,
    INSIDE,
    QUIET_BAGS,
    TRAINED_OUTPUTS,
)

CHANNELS, LAYERS = 32, 4
"""Four layers see 1.2 s, and the LSTM keeps what matters from before."""
DROPOUT = 0.08
EVENT_WEIGHT = 16.0
"""Of a whole gesture or quiet stretch, against one sample."""

Tensor = Any


class Member:
    """Convolutions are two-dimensional, over clips and samples, which is PyTorch's quickest."""

    def __init__(self) -> None:
        self.entry = nn.Conv2d(FEATURES, CHANNELS, 1)
        self.layers = [
            nn.Conv2d(CHANNELS, CHANNELS, (1, TAPS), dilation=(1, 2**i)) for i in range(LAYERS)
        ]
        self.memory = nn.LSTM(CHANNELS, CHANNELS, batch_first=True)
        self.exit = nn.Conv2d(CHANNELS, TRAINED_OUTPUTS, 1)
        nn.init.constant_(self.exit.bias, -2.5)  # gestures are rare
        parts = nn.ModuleList([self.entry, *self.layers, self.memory, self.exit])
        self.parameters = list(parts.to(memory_format=torch.channels_last).parameters())

    def forward(self, inputs: Tensor, dropout: float = 0) -> Tensor:
        """(clips, samples, FEATURES) to (clips, samples, TRAINED_OUTPUTS)."""
        state = self.entry(_as_picture(inputs))
        for index, layer in enumerate(self.layers):
            added = layer(functional.pad(state, ((TAPS - 1) << index, 0))).relu()
            # Whole channels of a clip, since neighbouring samples would stand in for single ones.
            kept = functional.dropout(torch.ones(len(inputs), 1, CHANNELS), dropout)
            state = torch.addcmul(state, added, _as_picture(kept))
        state = state + _as_picture(self.memory(_as_clips(state))[0])
        return _as_clips(self.exit(state))

    def losses(
        self, inputs: Tensor, targets: Tensor, weights: Tensor, bags: Tensor, early_bags: Tensor
    ) -> Tensor:
        """Of each clip, from the fields of `Example`."""
        outputs, events = self.forward(inputs, DROPOUT).split(EVENT, 2)
        errors = functional.binary_cross_entropy_with_logits(outputs, targets, reduction="none")
        errors[..., AGE:INSIDE] = (outputs[..., AGE:INSIDE] - targets[..., AGE:INSIDE]).abs()
        # As in the event score, only the peak counts: in each gesture, and between gestures.
        squared_odds = (2 * events.clamp(-15, 15)).exp()
        whole, early = (
            torch.zeros(len(inputs), BAGS + 1, 2).scatter_add(1, each.long(), squared_odds)
            for each in (bags, early_bags)
        )
        false = (whole[:, :QUIET_BAGS] + 1e-20).sqrt().log1p()
        gestures = torch.cat([whole[:, QUIET_BAGS:BAGS], early[:, QUIET_BAGS:BAGS]], 1)
        missed = functional.softplus(-0.5 * (gestures + 1e-20).log()) * (gestures > 0)
        by_event = false.sum((1, 2)) + 0.6 * missed.sum((1, 2))
        return ((errors * weights).sum((1, 2)) + EVENT_WEIGHT * by_event) / SAMPLES


def exported(members: Sequence[Member]) -> Ensemble:
    def matrix(weight: Tensor, bias: Tensor) -> Tensor:
        return torch.cat([weight.movedim(1, -1).flatten(1).T, bias[None]])

    def matrices(member: Member) -> list[Tensor]:
        from_input, from_output, *biases = member.memory.parameters()
        return [
            matrix(*member.entry.parameters()),
            torch.stack([matrix(*layer.parameters()) for layer in member.layers]),
            matrix(torch.cat([from_input, from_output], 1), sum(biases)),
            matrix(*member.exit.parameters())[:, :OUTPUTS],
        ]

    entry, layers, memory, exit_ = (
        torch.stack(own).detach().contiguous().numpy()
        for own in zip(*map(matrices, members), strict=True)
    )
    return Ensemble(entry, layers, memory, exit_, np.zeros(2, np.float32))


def _as_picture(clips: Tensor) -> Tensor:
    return clips[None].permute(0, 3, 1, 2)


def _as_clips(picture: Tensor) -> Tensor:
    return picture.permute(0, 2, 3, 1)[0]
