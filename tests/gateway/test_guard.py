import json
import socket

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from headcue.config.gateway import GatewaySettings
from headcue.errors import UserError
from headcue.gateway import guard
from support.command import refusal
from support.stack import PATIENCE_S, wait_until

TOKEN = "a-secret/of+20&letters"
OTHER_SITES = [
    {"Origin": "http://other.example"},
    {"Origin": "http://127.0.0.1:1"},
    {"Origin": "null"},
    {"Host": "rebound.example"},
    {"Host": "localhost.other.example", "Origin": "http://localhost.other.example"},
    {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"},
    {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "iframe"},
]


@pytest.mark.parametrize("headers", OTHER_SITES, ids=str)
def test_another_site_can_neither_read_nor_command(site, headers):
    for path in ("/", "/events", "/gestures", "/pictures/camera.frame"):
        assert site.http.get(path, headers=headers).status_code == 403
    assert site.http.post("/robot/nod", headers=headers).status_code == 403


@pytest.mark.parametrize("path", ["/ws", "/pictures/camera.frame"])
def test_another_site_gets_no_websocket(site, path):
    with pytest.raises(InvalidStatus, match="403"):
        site.socket(path, origin="http://other.example")
    with site.socket(path, origin=site.url) as link:
        assert link.ping().wait(PATIENCE_S)


def test_its_own_names_and_a_link_to_the_dashboard_are_let_in(site):
    for host in ("localhost:9000", "[::1]:8765", "LOCALHOST"):
        assert site.http.get("/faces", headers={"Host": host}).is_success
    page = site.http.get(
        "/", headers={"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    )
    assert "frame-ancestors 'none'" in page.headers["content-security-policy"]


def test_a_large_body_is_refused_however_it_is_sent(site):
    large = b" " * (guard.MAX_BODY_BYTES + 1)
    assert site.http.post("/robot/nod", content=large).status_code == 413
    assert site.http.post("/robot/nod", content=iter([large])).status_code == 413
    with site.socket("/ws?topics=") as link:
        link.send(large)
        with pytest.raises(ConnectionClosed, match="1009"):
            link.recv(PATIENCE_S)


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (b'{"amplitude_deg": 500}', "amplitude_deg"),
        (b'{"amplitude_deg": NaN}', "amplitude_deg"),
        (b'{"amplitude": 5}', "amplitude"),
        (b"{", "JSON"),
        (b"[" * 9000, "body"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_bad_command_is_refused(site, body, words):
    headers = {"content-type": "application/json"}
    response = site.http.post("/robot/nod", content=body, headers=headers)
    assert response.status_code in (400, 422)
    assert words in response.json()["detail"]
    with site.socket("/ws?topics=") as link:
        link.send(body)
        assert json.loads(link.recv(PATIENCE_S))["status"] == 400


def test_json_sent_as_a_form_is_told_so(site):
    headers = {"content-type": "application/x-www-form-urlencoded"}  # as by `curl -d`
    response = site.http.post("/robot/mode", content='{"mode": "off"}', headers=headers)
    assert response.status_code == 415
    assert "application/json" in response.json()["detail"]


def test_a_token_is_needed_for_everything_and_clients_are_limited(own_site):
    friend = "http://localhost:3000"
    http = own_site.start(token=TOKEN, max_clients=1, origins=friend).http
    bearer = {"Authorization": f"Bearer {TOKEN}"}
    for path in ("/", "/events", "/healthz", "/openapi.json", "/faces?token=%C3%A9"):
        assert http.get(path).status_code == 401
    assert http.post("/robot/nod", headers={"Authorization": "Bearer wrong"}).status_code == 401
    assert http.get("/static/%2e%2e/guard.py").status_code == 404
    with pytest.raises(InvalidStatus, match="401"):
        own_site.socket()
    assert http.get(GatewaySettings(port=own_site.port, token=TOKEN).dashboard_url).is_success
    assert http.get("/faces", headers=bearer | {"Host": "robot.local"}).is_success
    assert http.get("/faces", headers=bearer | OTHER_SITES[0]).status_code == 403
    for response in (
        http.options("/robot/nod", headers={"Origin": friend}),
        http.get("/faces", headers=bearer | {"Origin": friend}),
    ):
        assert (response.status_code, response.headers["access-control-allow-origin"]) == (
            200,
            friend,
        )

    with own_site.events(**bearer):
        assert "max_clients" in http.get("/events", headers=bearer).json()["detail"]
        with pytest.raises(InvalidStatus, match="503"):
            own_site.socket(additional_headers=bearer)
    wait_until(lambda: http.get("/healthz", headers=bearer).json()["clients"] == 0)


@pytest.mark.parametrize(
    ("settings", "in_container", "allowed"),
    [
        ({}, False, True),
        ({"bind": "0.0.0.0"}, True, False),
        ({"bind": "::"}, False, False),
        ({"bind": "0.0.0.0", "token": TOKEN}, False, True),
        ({"bind": "0.0.0.0", "published_on": "127.0.0.1"}, True, True),
        ({"bind": "0.0.0.0", "published_on": "127.0.0.1"}, False, False),
        ({"bind": "0.0.0.0", "published_on": "0.0.0.0"}, True, False),
    ],
)
def test_opening_it_to_a_network_takes_a_token(
    monkeypatch, tmp_path, settings, in_container, allowed
):
    monkeypatch.setattr(guard, "CONTAINER_MARKS", [tmp_path if in_container else tmp_path / "no"])
    try:
        guard.check_exposure(GatewaySettings(**settings))
        refused = ""
    except UserError as error:
        refused = str(error)
    assert ("gateway.token" in refused) != allowed


def test_a_port_in_use_is_named(stack):
    with socket.create_server(("127.0.0.1", stack.http_port)):
        assert f"port {stack.http_port}" in refusal("serve", "gateway", env=stack.env)
