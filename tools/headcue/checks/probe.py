"""The checker's end of the bus. Unlike a client, it keeps what is malformed, and says why."""

import contextlib
import math
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import msgpack
import zmq
from pydantic import ValidationError

from headcue.bus.publisher import Publisher
from headcue.bus.sockets import Context, connect
from headcue.checks.findings import Finding, judge
from headcue.config.bus import BusSettings
from headcue.errors import UserError
from headcue.messages.base import ENVELOPE, Message
from headcue.messages.camera import Frame
from headcue.messages.robot import RobotState
from headcue.messages.topics import ROBOT_STATE, TOPICS, Lane, Topic

NAME = "check"
LANES: tuple[Lane, ...] = ("events", "frames")
QUIET_S = 1.0
"""How long the bus is watched for other senders before any input is given."""
MAX_AGE_S = 5.0
MAX_FAULTS = 12


class Received(NamedTuple):
    topic: str
    message: Any
    at: float
    """When it arrived, in UTC seconds."""


class Probe:
    def __init__(self, bus: BusSettings, patience_s: float):
        self.patience_s = patience_s
        self.received: list[Received] = []
        self._faults: Counter[str] = Counter()
        self._context: Context = zmq.Context()
        self._publisher = Publisher(self._context, bus, NAME, LANES)
        self._sockets = {lane: connect(self._context, zmq.SUB, lane, bus) for lane in LANES}
        self._poller = zmq.Poller()
        for socket in self._sockets.values():
            self._poller.register(socket, zmq.POLLIN)

    def close(self) -> None:
        self._publisher.close()
        self._context.destroy()

    def subscribe(self, *topics: Topic[Any]) -> None:
        for topic in topics:
            self._sockets[topic.lane].subscribe(topic.name)

    def send(self, topic: Topic[Any], message: Message) -> None:
        self._publisher.send(topic, message)

    def messages(self, *topics: Topic[Any]) -> list[Any]:
        names = {topic.name for topic in topics}
        return [received.message for received in self.received if received.topic in names]

    def listen(self, seconds: float) -> None:
        end_s = time.monotonic() + seconds
        while True:
            left_s = end_s - time.monotonic()
            for socket, _ in self._poller.poll(max(0, math.ceil(1000 * left_s))):
                self._note(socket.recv_multipart())
            if left_s <= 0:
                return

    def wait_for(self, condition: Callable[[], object]) -> bool:
        end_s = time.monotonic() + self.patience_s
        while not condition() and time.monotonic() < end_s:
            self.listen(0.05)
        return bool(condition())

    def wait_for_output(self, *topics: Topic[Any]) -> bool:
        """Whether a well-formed message comes. A malformed one ends the wait too."""
        self.wait_for(lambda: self._faults or self.messages(*topics))
        return bool(self.messages(*topics))

    def wait_for_subscriber(self, topic: Topic[Any]) -> bool:
        def subscribed() -> bool:
            self._publisher.read_subscriptions()
            return topic.name in self._publisher.wanted

        return self.wait_for(subscribed)

    def refuse_other_senders(self, *inputs: Topic[Any]) -> None:
        """Made-up input must not mix with real input, nor reach a robot that would act on it."""
        self.subscribe(ROBOT_STATE, *inputs)
        self.listen(QUIET_S)
        for topic in (ROBOT_STATE, *inputs):
            self._sockets[topic.lane].unsubscribe(topic.name)
        self.listen(QUIET_S / 4)  # or the probe would take itself for the service's subscription
        for name, message, _ in self.received:
            if TOPICS[name] in inputs:
                raise UserError(
                    f"{message.source!r} sends {name}, which would mix with the check's input. "
                    "Stop it: the check needs nothing but your service."
                )
            moves = isinstance(message, RobotState) and message.mode != "off"
            if moves and message.profile != "virtual":
                raise UserError("The check's input could move the robot. Run `headcue mode off`.")
        self.received.clear()

    def play(self, topic: Topic[Any], messages: Iterable[Any], rate_hz: float) -> None:
        """Each message is stamped as it is sent."""
        start_s = time.monotonic()
        for index, message in enumerate(messages):
            self.listen(start_s + index / rate_hz - time.monotonic())
            message.stamp = time.time()
            self.send(topic, message)

    def _note(self, parts: list[bytes]) -> None:
        name, at = parts[0][:80].decode(errors="replace"), time.time()
        faults, message = _inspect(name, parts)
        self._faults.update(f"{name}: {fault}" for fault in faults)
        if isinstance(message, Frame):
            message.data = b""
        if message and message.run != self._publisher.run:
            self.received.append(Received(name, message, at))

    def envelope_findings(self, *topics: Topic[Any]) -> Iterator[Finding]:
        """What holds for every service: fields, numbering and the clock."""
        names = {topic.name for topic in topics}
        received = [one for one in self.received if one.topic in names]
        for fault, count in self._faults.most_common(MAX_FAULTS):
            yield Finding("FAULT", "fields", f"{fault} (in {count} messages).")
        if not received:
            if not self._faults:
                ports = "frame_publish_port" if topics[0].lane == "frames" else "publish_port"
                remedy = f"Send two parts from a PUB socket connected to bus.{ports}."
                yield Finding("FAULT", "output", f"No {topics[0].name} arrives. {remedy}")
            return
        if not self._faults:
            yield Finding("ok", "fields", f"{len(received)} messages are well formed.")
        senders = {(one.message.source, one.message.run) for one in received}
        yield judge(
            "sender",
            len(senders) == 1,
            f"{', '.join(sorted({name for name, _ in senders})[:5])}; runs: {len(senders)}",
            "Keep `run` the same until the service restarts, and stop any other copy.",
        )
        seqs = defaultdict(list)
        for topic, message, _ in received:
            seqs[topic, message.run].append(message.seq)
        wrong = sum(b <= a for seq in seqs.values() for a, b in pairwise(seq))
        yield judge(
            "seq",
            not wrong,
            f"It fails to rise {wrong} times" if wrong else "It rises",
            "Count each topic's messages.",
        )
        age_s = sorted(one.at - one.message.stamp for one in received)[len(received) // 2]
        yield judge(
            "clock",
            abs(age_s) < MAX_AGE_S,
            f"Stamps are {age_s:.3g} s old on arrival",
            "A stamp is UTC seconds, as from time.time(): not local time, and not milliseconds.",
        )

    def rate_finding(self, topic: Topic[Any], least_hz: float) -> Finding:
        times = [received.at for received in self.received if received.topic == topic.name]
        rate_hz = (len(times) - 1) / (times[-1] - times[0]) if len(times) > 1 else 0.0
        measured = f"{rate_hz:.1f} {topic.name} a second"
        return judge("rate", rate_hz >= least_hz, measured, f"Send at least {least_hz:g}.")


def _inspect(name: str, parts: list[bytes]) -> tuple[set[str], Any]:
    """The faults, and the message if headcue's own services would take it."""
    if name not in TOPICS:
        return {"there is no such topic. The topic is a part of its own"}, None
    if len(parts) != 2:
        return {f"{len(parts)} parts, not a topic and a body"}, None
    try:
        fields = msgpack.unpackb(parts[1])
    except (ValueError, TypeError):
        fields = None
    if not isinstance(fields, dict):
        return {"the body is not a msgpack map with text for keys"}, None
    faults = {f"{field}: Field required" for field in ENVELOPE if field not in fields}
    model, message = TOPICS[name].model, None
    try:  # strictly, since a reader in another language will not take "1" for 1
        model.model_validate(fields, strict=True)
    except ValidationError as error:
        for found in error.errors(include_input=False):
            where = ".".join(part for part in found["loc"] if isinstance(part, str))
            faults.add(f"{where or 'message'}: {found['msg']}")
    with contextlib.suppress(ValidationError):
        message = model.model_validate(fields)
    return faults, message
