"""Commands run in the test's own process, which saves their start-up time."""

import importlib
import pkgutil

from typer.testing import CliRunner

from headcue.cli import commands
from headcue.cli.app import app


def run(*arguments):
    """What the command prints. A refusal is raised as `UserError`."""
    for module in pkgutil.iter_modules(commands.__path__):
        importlib.import_module(f"{commands.__name__}.{module.name}")
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output
