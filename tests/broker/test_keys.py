"""The encrypted ports, on loopback."""

import stat
import time

import msgpack
import numpy as np
import psutil
import pytest
import zmq
from zmq.utils.monitor import recv_monitor_message

from headcue.bus.keys import ClientKey, KeyFolder
from headcue.client import Client
from headcue.errors import UserError
from headcue.media.frames import to_frame, to_image
from headcue.messages.topics import GESTURE_NOD
from headcue.messages.wire import encode
from support import senders
from support.command import refusal, succeeds
from support.stack import PATIENCE_S, first, wait_until

OUTCOMES = (
    zmq.EVENT_HANDSHAKE_SUCCEEDED
    | zmq.EVENT_HANDSHAKE_FAILED_AUTH
    | zmq.EVENT_HANDSHAKE_FAILED_PROTOCOL
)


@pytest.fixture
def keys(stack):
    """A broker that knows the keys `listener` and `robot`."""
    keys = KeyFolder(stack.folder / "keys")
    for name in ("listener", "robot"):
        keys.add(name, name == "listener", stack.folder / f"{name}.key")
    stack.serve("broker", f"--set=bus.keys={keys.folder}", "--set=bus.remote_bind=127.0.0.1")
    return keys


def remote(stack, name, *topics):
    bus = stack.bus.model_copy(update={"key": stack.folder / f"{name}.key"})
    return stack.enter_context(Client(topics, bus))


def keyed_socket(stack, kind, key):
    socket = stack.enter_context(zmq.Context.instance().socket(kind))
    socket.linger, socket.rcvtimeo = 0, PATIENCE_S * 1000
    if key:
        socket.curve_publickey, socket.curve_secretkey = (
            key.public_key.encode(),
            key.secret_key.encode(),
        )
        socket.curve_serverkey = key.broker_public_key.encode()
    return socket


def open_ports(stack, key):
    """Which of the four encrypted ports complete a handshake, whatever our own client allows."""
    opened = []
    for lane in ("events", "frames"):
        for kind, port in zip((zmq.PUB, zmq.SUB), stack.bus.ports(lane, remote=True), strict=True):
            socket = keyed_socket(stack, kind, key)
            with socket.get_monitor_socket(OUTCOMES) as monitor:
                socket.connect(f"tcp://127.0.0.1:{port}")
                if recv_monitor_message(monitor)["event"] == zmq.EVENT_HANDSHAKE_SUCCEEDED:
                    opened.append((lane, kind))
                socket.disable_monitor()
    return opened


def test_by_default_everything_listens_on_loopback_only(stack):
    listening = [
        connection.laddr.ip
        for name in ("broker", "gateway")
        for connection in psutil.Process(stack.serve(name).pid).net_connections()
        if connection.status == "LISTEN"
    ]
    assert listening == ["127.0.0.1"] * 5


def test_a_listen_only_key_opens_one_port_and_a_stranger_none(stack, keys):
    listener, robot = (ClientKey.read(stack.folder / f"{n}.key") for n in ("listener", "robot"))
    public, secret = (half.decode() for half in zmq.curve_keypair())
    assert len(open_ports(stack, robot)) == 4
    assert open_ports(stack, listener) == [("events", zmq.SUB)]
    unlisted = robot.model_copy(update={"public_key": public, "secret_key": secret})
    assert open_ports(stack, unlisted) == []
    assert open_ports(stack, None) == []


def test_a_listen_only_key_hears_nods_and_can_slip_no_message_in(stack, keys):
    local = stack.client()
    listener = keyed_socket(stack, zmq.XSUB, ClientKey.read(stack.folder / "listener.key"))
    listener.connect(f"tcp://127.0.0.1:{stack.bus.remote_subscribe_port}")
    listener.send_multipart(encode(GESTURE_NOD, senders.nod(-1)))
    listener.send(b"\1gesture.nod")
    senders.start(stack, "Nods", 10**6)
    assert msgpack.unpackb(listener.recv_multipart()[1])["kind"] == "nod"
    assert first(local).message.id == 0
    with pytest.raises(UserError, match="listen-only"):
        remote(stack, "listener", "camera.frame")


def test_frames_cross_as_jpeg_in_both_directions(stack, keys):
    image = np.broadcast_to(np.arange(160, dtype=np.uint8)[:, None], (120, 160, 3))
    here, there = stack.client("robot.frame"), remote(stack, "robot", "camera.frame")
    for sender, topic, hearer in ((here, "camera.frame", there), (there, "robot.frame", here)):
        sender.send(topic, to_frame(image, stamp=time.time(), time_s=0, hfov_deg=65), PATIENCE_S)
        frame = first(hearer).message
        assert frame.encoding == "jpeg"
        assert np.abs(to_image(frame) - image.astype(int)).max() <= 2


@pytest.mark.slow
def test_keys_are_added_and_revoked_while_the_broker_runs(stack, keys):
    folder = ["--folder", keys.folder]
    succeeds("keys", "add", "guest", *folder, cwd=stack.folder)
    assert stat.S_IMODE((stack.folder / "guest.key").stat().st_mode) == 0o600
    assert "guest  listen-only" in succeeds("keys", "list", *folder)
    guest, other = remote(stack, "guest", "gesture.nod"), remote(stack, "listener", "gesture.nod")
    senders.start(stack, "Nods", 10**6, 0.05)
    first(guest)
    succeeds("keys", "revoke", "guest", *folder)
    wait_until(lambda: guest.receive(1) is None, "the guest to be cut off")
    cut_off = time.time()
    first(other, lambda event: event.message.stamp > cut_off + 1)
    assert other.missed == 0
    assert open_ports(stack, ClientKey.read(stack.folder / "guest.key")) == []


def test_mistakes_with_keys_are_one_line(stack):
    keys = KeyFolder(stack.folder / "keys")
    keys.add("a", True, stack.folder / "a.key")
    for name, file, cause in (
        ("a", "b.key", "already"),
        ("b", "a.key", "taken"),
        ("../b", "b", "-"),
    ):
        with pytest.raises(UserError, match=cause):
            keys.add(name, True, stack.folder / file)
    wrong_file = f"--set=bus.key={keys.folder / 'broker.key'}"
    assert "another kind of file" in refusal("listen", wrong_file, env=stack.env)
    no_keys = f"--set=bus.keys={stack.folder}"
    assert "headcue keys add" in refusal("serve", "broker", no_keys, env=stack.env)
