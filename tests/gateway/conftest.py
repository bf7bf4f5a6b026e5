"""A real broker and gateway, with the tests playing the pose service and the detector."""

import contextlib
import json
import shutil
import subprocess

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright
from websockets.sync.client import connect

from headcue.messages import topics
from support.actor import Actor
from support.needs import need
from support.stack import PATIENCE_S, Stack, wait_until


class Site:
    """A gateway, and ways to reach it."""

    def __init__(self, stack):
        self.stack, self.port = stack, stack.http_port
        self.url = f"http://127.0.0.1:{self.port}"
        client = httpx.Client(base_url=self.url, timeout=PATIENCE_S, trust_env=False)
        self.http = stack.enter_context(client)

    def start(self, **settings):
        sets = [f"--set=gateway.{name}={value}" for name, value in settings.items()]
        self.process = self.stack.headcue("serve", "gateway", *sets, stdout=subprocess.PIPE)
        assert "ready" in self.process.stdout.readline()
        token = {"token": settings.get("token", "")}
        wait_until(lambda: self.http.get("/healthz", params=token).json()["services"])
        return self

    def actor(self, name="actor"):
        actor = self.stack.enter_context(contextlib.closing(Actor(self.stack.bus, name)))
        actor.wait_for_listener(*topics.GESTURES, topics.RECAP)
        return actor

    @contextlib.contextmanager
    def events(self, query="", **headers):
        """Gives each event's fields, with `data` parsed."""

        def parse(lines):
            fields = {}
            for line in lines:
                name, _, value = line.partition(": ")
                fields[name] = json.loads(value) if name == "data" else value
                if not line:
                    if "data" in fields:
                        yield fields
                    fields = {}

        with self.http.stream("GET", f"/events?{query}", headers=headers) as response:
            assert response.headers["content-type"].startswith("text/event-stream")
            yield parse(response.iter_lines())

    def socket(self, path="/ws", **options):
        address = f"ws://127.0.0.1:{self.port}{path}"
        return connect(address, proxy=None, open_timeout=PATIENCE_S, **options)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Shared by a file's tests."""
    with Stack(tmp_path_factory.mktemp("site")) as stack:
        stack.serve("broker", wait=False)
        yield Site(stack).start()


@pytest.fixture
def own_site(stack):
    """Not yet started."""
    stack.serve("broker", wait=False)
    return Site(stack)


@pytest.fixture
def actor(site):
    return site.actor()


@pytest.fixture(scope="module")
def browser():
    need(path := shutil.which("chromium"), "Chromium, from .ci/setup")
    expect.set_options(timeout=1000 * PATIENCE_S)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, timeout=1000 * PATIENCE_S)


@pytest.fixture
def page(browser):
    with browser.new_page(viewport={"width": 768, "height": 1024}) as page:
        errors = []
        page.set_default_timeout(1000 * PATIENCE_S)
        page.on("pageerror", lambda error: errors.append(error))
        yield page
        assert not errors
