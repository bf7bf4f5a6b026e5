"""A real broker and gateway, with the tests playing the pose service and the detector."""

import contextlib
import json
import subprocess
import time

import httpx
import pytest
import zmq
from websockets.sync.client import connect

from headcue.bus.publisher import Publisher
from headcue.messages import topics
from headcue.messages.gesture import Gesture, GestureEnded
from headcue.messages.pose import FACE_COLUMNS, Face, Poses
from support.stack import PATIENCE_S, Stack, wait_until


class Actor(Publisher):
    """Publishes as a service would."""

    def __init__(self, bus, name="actor"):
        self._context = zmq.Context()
        super().__init__(self._context, bus, name, ["events", "frames"])
        self.ids = 0

    def is_wanted(self, topic):
        self.read_subscriptions()
        return topic.name in self.wanted

    def wait_for_listener(self, *wanted):
        wait_until(lambda: all(map(self.is_wanted, wanted or [topics.RECAP, topics.GESTURE_NOD])))

    def gesture(self, kind="nod", began_ago_s=0.0, face_id=0):
        self.ids += 1
        gesture = Gesture(
            stamp=time.time(), id=self.ids, kind=kind, face_id=face_id,
            start_s=50 - began_ago_s, detected_s=50, confidence=0.9,
        )  # fmt: skip
        self.send(topics.TOPICS[f"gesture.{kind}"], gesture)
        return gesture

    def end(self, gesture):
        fields = vars(gesture) | {"end_s": 51, "cycles": 2, "amplitude_deg": 9}
        self.send(topics.GESTURE_ENDED, GestureEnded(**fields))

    def poses(self, *face_ids, time_s=None):
        faces = [Face(**dict.fromkeys(FACE_COLUMNS, 100) | {"face_id": i}) for i in face_ids]
        time_s = time.monotonic() if time_s is None else time_s
        self.send(topics.POSE_LANDMARKS, Poses(stamp=time.time(), time_s=time_s, faces=faces))

    def send_recap(self):
        self.send(topics.RECAP, self.recap())

    def close(self):
        super().close()
        self._context.term()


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


@pytest.fixture
def lone_actor(stack):
    """On a bus with no gateway."""
    stack.serve("broker", wait=False)
    return stack.enter_context(contextlib.closing(Actor(stack.bus)))
