import json

import pytest

from support.stack import PATIENCE_S, wait_until

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def http(site):
    folder = site.stack.folder
    site.stack.serve("panorama", f"--set=panorama.folder={folder}", wait=False)
    site.stack.serve("actuator", f"--set=actuator.state_dir={folder}")
    return site.http


def accepted(http, path, **body):
    """On a loaded machine a command may expire on its way, which is as it should be."""
    return wait_until(lambda: (r := http.post(path, json=body or None)).is_success and r.json())


def test_a_command_gives_the_state_that_confirms_it(http):
    assert accepted(http, "/robot/mode", mode="nod-back")["mode"] == "nod-back"
    assert accepted(http, "/panorama/start")["collecting"]
    assert not accepted(http, "/panorama/stop")["collecting"]
    assert "needs a mode" in http.post("/robot/mode").json()["detail"]


def test_a_stopped_robot_refuses_a_nod_until_it_is_released(http):
    assert accepted(http, "/robot/stop")["stopped"]
    refused = http.post("/robot/nod")
    assert refused.status_code == 409
    assert "stop" in refused.json()["detail"]
    assert not accepted(http, "/robot/release")["stopped"]


def test_a_websocket_commands_and_watches_the_robot(site, http):
    with site.socket("/ws?topics=robot.state") as link:
        messages = (json.loads(link.recv(PATIENCE_S)) for _ in range(5000))
        link.send(json.dumps({"topic": "robot.command", "action": "look", "pan_deg": 20, "id": 7}))
        reply = next(message for message in messages if message["topic"] == "gateway.reply")
        assert (reply["id"], reply["status"]) == (7, 200)
        assert any(message["pan_deg"] > 19 for message in messages)


def test_a_command_that_nothing_hears_is_not_reported_as_done(own_site):
    response = own_site.start().http.post("/robot/nod")
    assert response.status_code == 503
    assert "Nothing listens to robot.command" in response.json()["detail"]
