import logging

import pytest

from headcue.actuator.drivers import aibo
from headcue.actuator.profile import SHIPPED
from headcue.actuator.service import create
from headcue.errors import UserError
from support.robot import Live, actuator_settings

ADDRESSES = [
    "admin:hunter2@127.0.0.1:1",
    "admin:hunter2/x#y@127.0.0.1",
    "ws://admin:hunter2@127.0.0.1:1",
    "127.0.0.1:1/api?token=hunter2",
    "https://127.0.0.1/user=admin_password=hunter2",
]


class Talkative(aibo.Aibo):
    """A third party's driver, whose library quotes all that it was given."""

    def __init__(self, profile):
        self._profile = profile

    def connect(self):
        address, options = self._profile.address, self._profile.options
        raise OSError(f"{address!r} at wss://{address}/ws refused {options}")


@pytest.mark.parametrize("address", ADDRESSES)
def test_a_drivers_failure_shows_no_secret(address, monkeypatch, tmp_path, caplog):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setattr(aibo, "create", Talkative)
    profile = tmp_path / "mine.toml"
    options = '[options]\napi_token = "sesame"\nhook = "http://127.0.0.1/hooks/sesame2"'
    profile.write_text(f"{(SHIPPED / 'aibo.toml').read_text()}\n{options}")
    with Live(create(actuator_settings(robot=str(profile), address=address))) as live:
        connecting = live.actuator.link.trouble
        live.until(lambda _: "refused" in live.actuator.trouble)
        state = live.command("nod", id="asked")
    shown = f"{connecting} {live.actuator.trouble} {state} {caplog.text}"
    assert "refused" in state.answers[0].refusal
    assert "Traceback" in caplog.text
    assert "hunter2" not in shown
    assert "sesame" not in shown


@pytest.mark.parametrize("address", ADDRESSES[1:])
@pytest.mark.parametrize("robot", ["aibo", "meka", "reachy-mini"])
def test_an_unusable_address_is_refused_without_its_secret(robot, address):
    with pytest.raises(UserError, match="HOST:PORT") as refusal:
        create(actuator_settings(robot=robot, address=address))
    assert "hunter2" not in str(refusal.value)
