import subprocess
import sys

HEADCUE = [sys.executable, "-m", "headcue"]


def headcue(*arguments, **options):
    command = [*HEADCUE, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=170, **options)


def succeeds(*arguments, **options):
    result = headcue(*arguments, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


def refusal(*arguments, **options):
    """The one line that a failing command prints."""
    result = headcue(*arguments, **options)
    assert result.returncode != 0
    assert len(result.stderr.strip().splitlines()) == 1, result.stderr
    return result.stderr
