"""Fitting either detector, and judging the recipe by leaving one person out (IV-D)."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Protocol

from headcue.errors import UserError, needs_extra
from headcue.evaluation.recordings import Recording, people_in, stretches_of
from headcue.evaluation.report import SENSITIVITIES, Report, add_scores
from headcue.nod import storage
from headcue.nod.dtw import DtwModel, Prototype
from headcue.nod.learned import Ensemble
from headcue.nod.scorer import Model
from headcue.nod.velocity import KINDS
from headcue.training.gestures.prototypes import CLUSTERS, PrototypeSearch

Progress = Callable[[range], Iterable[int]]


class Recipe(Protocol):
    def fit(self, recordings: Sequence[Recording]) -> dict[str, Model]:
        """Each form of the detector, by name, from these recordings and no others."""

    def save(self, recordings: Sequence[Recording], path: Path) -> None:
        """Fit, and write the file that the service loads."""


class LearnedRecipe:
    def __init__(self, steps: int | None, gyroscope: Path | None, progress: Progress = iter):
        with needs_extra("train", "Training the learned detector"):
            from headcue.training.gestures.network import STEPS, Trainer
        self._trainer = Trainer(steps or STEPS, gyroscope, progress)

    def fit(self, recordings: Sequence[Recording]) -> dict[str, Model]:
        return {"learned": self._trainer.fit(stretches_of(recordings))}

    def save(self, recordings: Sequence[Recording], path: Path) -> None:
        storage.save_network(path, self._trainer.fit(stretches_of(recordings)))


class DtwRecipe:
    def __init__(self, recordings: Sequence[Recording], recall: float, progress: Progress = iter):
        stretches = stretches_of(recordings)
        self._searches = [PrototypeSearch(stretches, a, progress) for a in range(len(KINDS))]
        self._recall = recall

    def fit(self, recordings: Sequence[Recording]) -> dict[str, Model]:
        return {f"dtw, {name}": DtwModel(form) for name, form in self._forms(recordings).items()}

    def save(self, recordings: Sequence[Recording], path: Path) -> None:
        forms = self._forms(recordings)
        if not all(forms.values()):
            raise UserError(
                "No labelled gesture can be a prototype. Label some that last from 0.3 to 2 s, "
                "while the head is seen to move."
            )
        storage.save_prototypes(path, forms)

    def _forms(self, recordings: Sequence[Recording]) -> dict[str, list[Prototype]]:
        people = people_in(recordings)
        return {
            name: [p for s in self._searches for p in s.choose(people, self._recall, clusters)]
            for name, clusters in (("clustered", CLUSTERS), ("single", 1))
        }


def leave_one_person_out(recipe: Recipe, recordings: Sequence[Recording]) -> dict[str, Report]:
    """A report for each form. Nobody is scored by a model or a threshold that has seen them."""
    reports: dict[str, Report] = {}
    people = people_in(recordings)
    for person in sorted(people):
        own = [recording.of({person}) for recording in recordings]
        for name, model in recipe.fit([r.of(people - {person}) for r in recordings]).items():
            report = reports.setdefault(name, Report("sensitivity", SENSITIVITIES, 0.5))
            add_scores(report, model, own)
            if isinstance(model, Ensemble):
                report = Report("sensitivity", SENSITIVITIES, 0.5)
                add_scores(reports.setdefault(f"{name}, in hindsight", report), model, own, True)
    return reports
