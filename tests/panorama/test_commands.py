import json
from pathlib import Path

import pytest

from support.command import refusal, succeeds
from support.stack import first


@pytest.mark.slow
def test_the_commands_make_a_panorama_from_the_virtual_robot(stack, tmp_path):
    def headcue(*arguments):
        return succeeds(*arguments, env=stack.env)

    stack.serve("broker")
    assert "No panorama service" in refusal("panorama", "start", env=stack.env)
    stack.serve("actuator")
    stack.serve("panorama", "--set", f"panorama.folder={tmp_path / 'kept'}")
    assert "no snapshots" in refusal("panorama", "save", env=stack.env)

    states = stack.client("panorama.state")
    assert "Collecting" in headcue("panorama", "start")
    covered = first(states, lambda event: event.message.snapshots).message.coverage
    headcue("robot", "look", "--pan", "40")
    first(states, lambda event: event.message.coverage > 1.3 * covered)
    assert "Not collecting" in headcue("panorama", "stop")

    picture = Path(headcue("panorama", "save").strip())
    report = json.loads(picture.with_suffix(".json").read_text())
    assert {view["placed_by"] for view in report["views"]} == {"image"}
    assert "No snapshots" in headcue("panorama", "reset")
    assert len(list(tmp_path.glob("kept/sweep-0001/*.jpg"))) == len(report["views"])
