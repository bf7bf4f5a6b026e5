"""Choosing prototypes and thresholds for a wanted recall (Wall et al. 2017, IV-C and V)."""

from collections.abc import Callable, Iterable, Sequence, Set
from dataclasses import dataclass

import numpy as np

from headcue.arrays import Array
from headcue.evaluation.recordings import Samples, Stretch
from headcue.nod.dtw import RATE_HZ, Axis, Matcher, Prototype
from headcue.nod.scorer import HOLD, TRIGGER
from headcue.nod.velocity import KINDS, SLOPE_TAPS

LENGTHS = range(9, 61)
"""Samples in a candidate. Shorter ones match any twitch, and longer ones announce late."""
MAX_CANDIDATES = 200
"""Of each kind, drawn at random. The search's time grows with it."""
CLUSTERS = 4
"""More prototypes cover more kinds of nod, and fit the training people more closely."""
THRESHOLDS = np.geomspace(0.15, 1.5, 16)
"""The costs that are tried. Between them, counts are interpolated."""
RECALL_SHARES = np.array([0.3, 0.65, 1.0, 1.15, 1.3])
"""Of the wanted recall, at sensitivities from 0 to 1."""


@dataclass(frozen=True)
class _Candidate:
    person: str
    slopes_deg: Array
    counts: Array
    """(people, thresholds, 2) hits and false alarms."""


class PrototypeSearch:
    """Tries every candidate on every person once, so that leaving one out costs little more."""

    def __init__(
        self,
        stretches: Sequence[Stretch],
        axis: int,
        progress: Callable[[range], Iterable[int]] = iter,
    ) -> None:
        self._axis = axis
        self._samples = [stretch.resampled(RATE_HZ) for stretch in stretches]
        self._people = sorted({samples.person for samples in self._samples})
        self._motion = [Axis(axis).push(s.steps_deg) for s in self._samples]
        self._labels = np.zeros(len(self._people))
        pieces = []
        for samples, (slopes_deg, _) in zip(self._samples, self._motion, strict=True):
            self._labels[self._people.index(samples.person)] += len(samples.labelled_s[axis])
            ends = np.searchsorted(samples.detected_s, samples.labelled_s[axis]) + SLOPE_TAPS // 2
            pieces += [(samples.person, slopes_deg[start:end].copy()) for start, end in ends]
        pieces = [piece for piece in pieces if len(piece[1]) in LENGTHS and piece[1].std() > 0.01]
        drawn = np.random.default_rng(0).permutation(len(pieces))[:MAX_CANDIDATES]
        pieces = [pieces[index] for index in sorted(drawn)]
        self._candidates = [
            _Candidate(person, slopes_deg, self._counts([slopes_deg], [1.0], THRESHOLDS))
            for person, slopes_deg in (pieces[index] for index in progress(range(len(pieces))))
        ]

    def choose(self, people: Set[str], recall: float, clusters: int) -> list[Prototype]:
        """From these people alone: the most precise candidate of each cluster, at that recall."""
        candidates = [candidate for candidate in self._candidates if candidate.person in people]
        if not candidates:
            return []
        used = np.array([person in people for person in self._people])
        labels = self._labels[used].sum()
        groups = _cluster([candidate.slopes_deg for candidate in candidates], clusters)
        # Together, prototypes find more than each does alone, though far less than the sum.
        wanted_hits = recall * labels / np.sqrt(groups.max() + 1)
        chosen, thresholds = [], []
        for group in np.unique(groups):
            members = [c for c, own in zip(candidates, groups, strict=True) if own == group]
            points = [_at(c.counts[used].sum(0), THRESHOLDS, wanted_hits) for c in members]
            best = max(range(len(members)), key=lambda index: points[index][1])
            chosen.append(members[best].slopes_deg)
            thresholds.append(points[best][0])
        scales = np.geomspace(0.45, 2.2, 15)
        counts = self._counts(chosen, thresholds, scales, exact=True)[used].sum(0)
        levels = np.array(
            [_at(counts, scales, hits)[0] for hits in RECALL_SHARES * recall * labels]
        )
        return [
            Prototype(self._axis, slopes_deg, threshold * levels)
            for slopes_deg, threshold in zip(chosen, thresholds, strict=True)
        ]

    def _counts(
        self,
        prototypes: Sequence[Array],
        thresholds: Sequence[float],
        scales: Array,
        exact: bool = False,
    ) -> Array:
        """(people, scales, 2) hits and false alarms, with every threshold times each scale.

        Unless `exact`, the reset after a match is left out, so that one pass serves all scales.
        """
        counts = np.zeros((len(self._people), len(scales), 2))
        for samples, motion in zip(self._samples, self._motion, strict=True):
            scores = np.zeros((len(samples.steps_deg), len(KINDS), 4))
            for index, scale in enumerate(scales):
                if exact or index == 0:
                    triggers = np.max(
                        [
                            t / Matcher(p, t * scale * exact).push(*motion)[0].clip(1e-6)
                            for p, t in zip(prototypes, thresholds, strict=True)
                        ],
                        axis=0,
                    )
                found = self._found(samples, motion[0], triggers * scale, scores)
                counts[self._people.index(samples.person), index] += found
        return counts

    def _found(
        self, samples: Samples, slopes_deg: Array, triggers: Array, scores: Array
    ) -> tuple[int, int]:
        scores[:, self._axis, TRIGGER] = triggers
        scores[:, self._axis, HOLD] = Axis(self._axis).holds(triggers, slopes_deg)
        result = samples.tallies(scores)[self._axis]
        return result.hits, result.false_alarms


def _at(counts: Array, thresholds: Array, wanted_hits: float) -> tuple[float, float]:
    """The lowest threshold that gives the wanted hits, and its precision.

    One that never does gets the threshold of its most hits, and ranks below all that do.
    """
    hits, false_alarms = counts.T
    if hits.max() < wanted_hits:
        return float(thresholds[hits.argmax()]), float(hits.max() / wanted_hits - 1)
    first = int(np.argmax(hits >= wanted_hits))
    pair = slice(max(first - 1, 0), first + 1)
    threshold = np.interp(wanted_hits, hits[pair], thresholds[pair])
    false = np.interp(wanted_hits, hits[pair], false_alarms[pair])
    return float(threshold), float(wanted_hits / (wanted_hits + false))


def _cluster(pieces: Sequence[Array], clusters: int) -> Array:
    """Ward's clustering by length, size, and shape at a common length and size."""
    from scipy.cluster.hierarchy import fcluster, linkage

    if len(pieces) < 2:
        return np.zeros(len(pieces), int)
    features = []
    for piece in pieces:
        shape = np.interp(np.linspace(0, len(piece) - 1, 12), np.arange(len(piece)), piece)
        features.append([np.log(len(piece)), np.log(piece.std()), *shape / np.linalg.norm(shape)])
    return np.asarray(fcluster(linkage(features, "ward"), clusters, "maxclust") - 1)
