"""Differential evolution (Price, Storn and Lampinen 2005), as DE/current-to-pbest/1/bin.

Several populations evolve side by side, each within its own bounds (an island model). A single
population over all poses converges on a frontal face before it has tried a profile.
"""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from headcue.arrays import Array

ELITE_SHARE = 0.25
"""Mutation aims at a member from this best share. Less converges sooner, to more false minima."""
STEP_RANGE = (0.4, 0.8)
CROSSOVER = 0.8


def evolve(
    cost: Callable[[Array], Array],
    lower: Array,
    upper: Array,
    size: int,
    generations: int,
    rng: Generator,
) -> tuple[Array, Array]:
    """Each island's best member (I, D) and its cost (I,), within bounds of shape (I, D).

    `cost` takes all members at once, as (I, size, D), and gives (I, size).
    """
    lower, upper, island = lower[:, None], upper[:, None], np.arange(len(lower))[:, None]
    members = rng.uniform(lower, upper, (len(island), size, lower.shape[2]))
    costs = cost(members)
    for _ in range(generations):
        ranks = rng.integers(max(1, int(ELITE_SHARE * size)), size=costs.shape)
        elite = members[island, costs.argsort()[island, ranks]]
        one, other = members[island, rng.integers(size, size=(2, *costs.shape))]
        move = (elite - members + one - other) * rng.uniform(*STEP_RANGE, (*costs.shape, 1))
        trials = members + move * (rng.random(members.shape) < CROSSOVER)
        trials = np.where((trials < lower) | (trials > upper), members, trials)
        trial_costs = cost(trials)
        better = trial_costs < costs
        members[better], costs[better] = trials[better], trial_costs[better]
    return members[island[:, 0], costs.argmin(1)], costs.min(1)
