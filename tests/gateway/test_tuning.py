import json

import pytest

from support.command import refusal, succeeds


def test_the_sensitivity_is_tuned_over_http_the_websocket_and_by_command(site):
    assert site.http.post("/nod/tune", json={"sensitivity": 0.8}).status_code == 503
    assert "No nod service" in refusal("tune", env=site.stack.env)
    site.stack.serve("nod")
    assert site.http.post("/nod/tune", json={"sensitivity": 0.8}).json()["sensitivity"] == 0.8
    assert "is 0.8" in succeeds("tune", env=site.stack.env)
    with site.socket("/ws?topics=gesture") as socket:
        socket.send('{"topic": "nod.command", "action": "tune", "sensitivity": 1, "id": 1}')
        assert json.loads(socket.recv())["state"]["sensitivity"] == 1
    assert "is 0.2" in succeeds("tune", "--sensitivity", 0.2, env=site.stack.env)
    with site.events("topics=nod.state") as events:
        assert next(events)["data"]["sensitivity"] == 0.2


@pytest.mark.parametrize("body", [{}, {"sensitivity": 80}, {"sensitivity": True}, {"sense": 1}])
def test_a_bad_sensitivity_is_refused(site, body):
    response = site.http.post("/nod/tune", json=body)
    assert (response.status_code, "sens" in response.text) == (422, True)
