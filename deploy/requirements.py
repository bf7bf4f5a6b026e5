"""Print what headcue needs to be built and run, with the extras named as arguments."""

import sys
import tomllib
from pathlib import Path

pyproject = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())
project = pyproject["project"]
extras = [line for name in sys.argv[1:] for line in project["optional-dependencies"][name]]
print(*pyproject["build-system"]["requires"], *project["dependencies"], *extras, sep="\n")
