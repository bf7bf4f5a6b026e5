import json
import socket
import time

import pytest

from support.stack import PATIENCE_S, first

pytestmark = pytest.mark.slow
STOP = {"topic": "robot.command", "action": "stop"}


@pytest.fixture(scope="module")
def http(site):
    folder = site.stack.folder
    site.stack.serve("panorama", f"--set=panorama.folder={folder}")
    site.stack.serve("actuator", f"--set=actuator.state_dir={folder}")
    return site.http


def accepted(http, path, **body):
    response = http.post(path, json=body or None)
    assert response.is_success, response.text
    return response.json()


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


@pytest.mark.parametrize(
    "request_",
    [
        {"json": {"reason": "a child", "pan_deg": "far", "stamp": 0}},
        {"params": {"why": "now", "stamp": "x"}},
        {"data": {"button": "stop"}},
        {"content": b"{\xff", "headers": {"content-type": "application/json"}},
        {"content": bytes(100_000)},
    ],
    ids=["extra fields", "query", "form", "broken JSON", "large body"],
)
def test_a_stop_acts_whatever_comes_with_it(http, request_):
    assert http.post("/robot/stop", **request_).json()["stopped"]
    assert not accepted(http, "/robot/release")["stopped"]


def test_a_stop_with_a_trailing_slash_acts(http):
    assert http.post("/robot/stop/").json()["stopped"]
    assert not accepted(http, "/robot/release")["stopped"]


def test_a_stop_does_not_wait_for_its_body(site, http):
    with socket.create_connection(("127.0.0.1", site.port), PATIENCE_S) as link:
        link.sendall(b"POST /robot/stop HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n")
        assert link.recv(100).startswith(b"HTTP/1.1 200")
    assert http.post("/robot/nod").status_code == 409
    assert not accepted(http, "/robot/release")["stopped"]


def test_a_stop_over_the_websocket_acts_whatever_comes_with_it(site, http):
    with site.socket("/ws?topics=") as link:
        link.send(json.dumps(STOP | {"reason": "a child", "cycles": -1, "stamp": 0, "id": [1]}))
        assert json.loads(link.recv(PATIENCE_S))["state"]["stopped"]
    assert not accepted(http, "/robot/release")["stopped"]


def test_a_stop_acts_although_its_client_hangs_up(site, http):
    states = site.stack.client("robot.state")
    assert not first(states).message.stopped
    with site.socket("/ws?topics=") as link:
        link.send(json.dumps(STOP))
    first(states, lambda event: event.message.stopped)
    assert not accepted(http, "/robot/release")["stopped"]


def test_a_command_that_was_given_long_ago_has_expired(site, http):
    old = {"stamp": time.time() - 20}
    accepted(http, "/robot/stop")
    refusals = [
        http.post("/robot/release", json=old).json(),
        http.post("/robot/release", params=old).json(),
        http.post("/panorama/reset", params=old).json(),
    ]
    with site.socket("/ws?topics=") as link:
        link.send(json.dumps({"topic": "robot.command", "action": "release"} | old))
        refusals.append(json.loads(link.recv(PATIENCE_S)))
    assert all("expired" in refusal["detail"] for refusal in refusals)
    assert accepted(http, "/robot/mode", mode="off")["stopped"]
    assert not accepted(http, "/robot/release", stamp=time.time())["stopped"]


def test_a_stop_given_while_the_actuator_is_down_acts_when_it_is_back(own_site):
    response = own_site.start().http.post("/robot/stop")
    assert response.status_code == 503
    assert "may still move" in response.json()["detail"]
    own_site.stack.serve("actuator", wait=False)
    assert first(own_site.stack.client("robot.state"), lambda event: event.message.stopped)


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
