"""What a benchmark suite is given, and what it reports."""

from dataclasses import dataclass
from pathlib import Path

from headcue.errors import UserError


@dataclass(frozen=True)
class Bench:
    data_dir: Path
    scratch: Path
    facemesh_python: Path | None

    def data(self, name: str) -> Path:
        """A file or folder of the reference data."""
        path = self.data_dir / name
        if not path.exists():
            raise UserError(f"{path} is missing. Give the reference data's folder with --data.")
        return path


@dataclass(frozen=True)
class Figure:
    """One measurement. `beside` is what a peer measured in the same run, or other context."""

    name: str
    value: float
    unit: str = ""
    at_most: float | None = None
    at_least: float | None = None
    beside: str = ""

    @property
    def verdict(self) -> str:
        if self.at_most is not None:
            return f"{'met' if self.value <= self.at_most else 'MISSED'}: <= {self.at_most:.3g}"
        if self.at_least is not None:
            return f"{'met' if self.value >= self.at_least else 'MISSED'}: >= {self.at_least:.3g}"
        return ""
