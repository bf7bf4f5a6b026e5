"""The drivers against the real software of their robots."""

from pathlib import Path

import pytest

from support.counterparts import run_isolated


@pytest.mark.slow
@pytest.mark.parametrize("counterpart", ["reachy", "ros"])
def test_the_driver_moves_its_real_counterpart(counterpart, tmp_path):
    run_isolated(Path(__file__).with_name("counterparts") / "scenarios.py", counterpart, tmp_path)
