"""Differential evolution (Price, Storn and Lampinen 2005), as DE/current-to-pbest/1/bin."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from headcue.arrays import Array

ELITE_SHARE = 0.25
"""Members are drawn towards one of this best share. Less converges sooner, to more false minima."""
STEP_RANGE = (0.4, 0.8)
CROSSOVER = 0.8


def evolve(
    cost: Callable[[Array], Array],
    lower: Array,
    upper: Array,
    size: int,
    generations: int,
    rng: Generator,
) -> Array:
    """The last population (size, D), cheapest first. `cost` takes a whole population at once."""
    members = rng.uniform(lower, upper, (size, len(lower)))
    costs = cost(members)
    partners = rng.integers(size, size=(generations, 2, size))
    ranks = rng.integers(max(1, int(ELITE_SHARE * size)), size=(generations, size))
    steps = rng.uniform(*STEP_RANGE, (generations, size, 1))
    crossed = rng.random((generations, *members.shape)) < CROSSOVER
    for (one, other), rank, step, cross in zip(partners, ranks, steps, crossed, strict=True):
        move = members[costs.argsort()[rank]] - members + members[one] - members[other]
        trials = members + move * step * cross
        trials = np.where((trials < lower) | (trials > upper), members, trials)
        trial_costs = cost(trials)
        better = trial_costs < costs
        members[better], costs[better] = trials[better], trial_costs[better]
    return np.asarray(members[costs.argsort()])
