"""The entry point."""

import importlib
import io
import os
import pkgutil
import sys

from headcue.cli import commands
from headcue.cli.app import app
from headcue.errors import USER_ERROR_STATUS, UserError
from headcue.files.output import remove_drafts_on_signals
from headcue.urls import redact_arguments

LISTED_FIRST = ("run", "watch", "doctor", "pose", "detect")
"""The help shows commands in the order of their modules' import."""


def main() -> None:
    # The matrices here are small: BLAS's pool of threads would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # looking for them slows every start
    remove_drafts_on_signals()
    if isinstance(sys.stdout, io.TextIOWrapper):  # a file's name may not fit the locale
        sys.stdout.reconfigure(errors="backslashreplace")
    found = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    for name in (*LISTED_FIRST, *found):
        importlib.import_module(f"{commands.__name__}.{name}")
    try:
        app(prog_name="headcue")
    except UserError as error:
        print(f"headcue: {redact_arguments(str(error), sys.argv[1:])}", file=sys.stderr)
        sys.exit(USER_ERROR_STATUS)
