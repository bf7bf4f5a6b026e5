"""The Compose stack in a real engine. `test_isolated.py` runs this inside one, with no network."""

import json
import os
import platform
import shutil
import signal
import stat
import subprocess
import tempfile
import time

import docker
import httpx
import pytest

from headcue.bus.keys import KeyFolder
from headcue.client import Client
from headcue.config.bus import BusSettings
from headcue.grabber.devices import list_cameras
from headcue.supervisor.catalogue import service_names
from support.films import acted_pictures, write_video
from support.link import reaches_out
from support.needs import ROOT, need
from support.stack import PATIENCE_S, first, wait_until

pytestmark = pytest.mark.timeout(1200)

PROJECT, IMAGE = "headcue-test", "headcue:test"
OWNER = 1234
"""The checkout's owner is neither root nor the containers' user."""
STRANGER = """
import msgpack, time, zmq
context = zmq.Context()
poses, out = context.socket(zmq.SUB), context.socket(zmq.PUB)
poses.connect("tcp://broker:5556"); poses.subscribe("pose.landmarks"); out.connect("tcp://broker:5555")
for seq in range(10**9):
    pose = msgpack.unpackb(poses.recv_multipart()[1])
    nod = dict(id=seq, kind="nod", face_id=0, start_s=0, detected_s=0, confidence=1)
    envelope = dict(v=1, source="stranger", run="r", seq=seq, stamp=pose["stamp"])
    out.send_multipart([b"gesture.nod", msgpack.packb(envelope | nod)])
"""


class Checkout:
    def __init__(self, folder):
        self.folder, self.engine = folder, docker.from_env()
        ignore = shutil.ignore_patterns(
            ".git", ".venv*", ".*_cache", ".env", "output", "node_modules"
        )
        shutil.copytree(ROOT, folder, ignore=ignore)
        wheels = ROOT / ".venv-wheels" / platform.machine()
        shutil.copytree(wheels, folder / "deploy/offline", dirs_exist_ok=True)
        os.chown(folder / "docker-compose.yml", OWNER, OWNER)
        self.clip = write_video(folder / "nod.mp4", acted_pictures([n / 25 for n in range(80)]))
        self.configure()

    def configure(self, *overrides, **variables):
        files = ":".join(["docker-compose.yml", *(f"deploy/{name}.yml" for name in overrides)])
        variables.setdefault("SOURCE", "demo")
        variables |= {"COMPOSE_FILE": files, "COMPOSE_PROJECT_NAME": PROJECT, "IMAGE": IMAGE}
        variables["BASE_IMAGE"] = "local-python-base"
        (self.folder / ".env").write_text("".join(f"{k}={v}\n" for k, v in variables.items()))

    def compose(self, *arguments, check=True):
        command = ["docker", "compose", *arguments]
        result = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
        assert not (check and result.returncode), result.stdout[-2000:] + result.stderr[-2000:]
        return result.stdout

    def containers(self):
        """Those that keep running, by service."""
        ours = {"label": f"com.docker.compose.project={PROJECT}"}
        found = self.engine.containers.list(filters=ours, ignore_removed=True)
        named = {container.labels["com.docker.compose.service"]: container for container in found}
        return {name: each for name, each in named.items() if name not in ("folders", "cli")}

    def pids(self):
        return {name: each.attrs["State"]["Pid"] for name, each in self.containers().items()}

    def await_health(self, name, status):
        def reached():
            time.sleep(0.1)  # asking keeps the engine busy
            return name in (up := self.containers()) and up[name].health == status

        wait_until(reached, f"{name} to be {status}")


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    assert not reaches_out(), "the default ports are used, so run this through test_isolated.py"
    checkout = Checkout(tmp_path_factory.mktemp("compose") / "headcue")
    steps = checkout.engine.api.build(
        path=str(checkout.folder),
        dockerfile="deploy/Dockerfile",
        buildargs={"BASE": "local-python-base"},
        tag=IMAGE,
        forcerm=True,
        decode=True,
    )
    log = list(steps)
    assert "error" not in log[-1], "".join(step.get("stream", "") for step in log)
    yield checkout
    checkout.configure()
    checkout.compose("down", "--volumes", "--remove-orphans")
    shutil.rmtree(checkout.folder)


@pytest.fixture
def up(built):
    built.configure()
    built.compose("up", "--detach", "--remove-orphans")
    for name in service_names():  # `--wait` gives up on one that the last test left starved
        built.await_health(name, "healthy")
    return built


def hear(topics, wanted=lambda event: True, **bus):
    with Client(topics, BusSettings(**bus)) as client:
        return first(client, wanted).message


def test_with_no_network_the_demos_nod_is_heard_from_outside(up):
    assert hear("gesture.nod").origin == "demo"
    assert httpx.get("http://127.0.0.1:8765/", trust_env=False, timeout=PATIENCE_S).is_success
    wait_until(
        lambda: "Data is flowing." in up.compose("run", "--rm", "cli", "status", check=False)
    )


def test_every_service_is_confined_and_private(up):
    containers = up.containers()
    assert containers.keys() == set(service_names())
    for container in containers.values():
        host = container.attrs["HostConfig"]
        assert container.exec_run("id -u").output == b"1000\n"
        assert b"Read-only" in container.exec_run("touch /var/tmp/x").output
        assert 0 < host["Memory"] <= 2**31
        assert host["LogConfig"]["Config"]["max-size"]
        for bindings in host["PortBindings"].values():
            assert {binding["HostIp"] for binding in bindings} == {"127.0.0.1"}


@pytest.mark.parametrize(
    "command", ["pose --engine tracker", "detect --detector learned", "detect --detector dtw"]
)
def test_no_kernel_is_compiled_after_the_build(built, command):
    log = built.engine.containers.run(
        IMAGE, f"{command} /nod.mp4 -o /tmp/out.csv", remove=True, network_mode="none",
        volumes=[f"{built.clip}:/nod.mp4:ro"], environment={"NUMBA_DEBUG_CACHE": "1"},
    )  # fmt: skip
    assert b"data loaded" in log
    assert [line for line in log.splitlines() if b"data saved" in line] == []


def test_on_another_cpu_the_kernels_are_compiled_once(built):
    container = built.engine.containers.run(
        IMAGE, "serve pose", detach=True, init=True, read_only=True, network_mode="none",
        tmpfs={"/tmp": ""}, environment={"NUMBA_CPU_NAME": "generic", "NUMBA_DEBUG_CACHE": "1"},
    )  # fmt: skip
    try:
        wait_until(lambda: b"pose is ready" in container.logs())
        container.restart()
        wait_until(lambda: container.logs().count(b"pose is ready") == 2)
        before, after, _ = container.logs().split(b"pose is ready")
    finally:
        container.remove(force=True, v=True)
    assert b"data saved" in before
    assert b"data loaded" in after
    assert b"data saved" not in after


def test_each_killed_container_comes_back_and_poses_flow_again(up):
    with Client("pose.landmarks") as client:
        for name in service_names():
            before = up.pids()
            run = hear("status.heartbeat", lambda e, name=name: e.message.source == name).run
            os.kill(before[name], signal.SIGKILL)  # Docker takes `docker kill` for a wish to stop
            killed = time.time()
            hear(
                "status.heartbeat",
                lambda e, old=(name, run): e.message.source == old[0] and e.message.run != old[1],
            )
            back = time.time()
            first(client, lambda event, back=back: event.message.stamp > back)
            print(f"{name}: {time.time() - killed:.1f} s")
            assert {other for other, pid in up.pids().items() if pid != before[other]} == {name}


def test_a_commanded_mode_outlasts_a_killed_and_a_recreated_container(up):
    up.configure(MODE="imitate")
    up.compose("up", "--detach", "--no-deps", "actuator")
    run = hear("robot.state", lambda event: event.message.mode == "imitate").run
    up.compose("run", "--rm", "cli", "mode", "off")
    os.kill(up.pids()["actuator"], signal.SIGKILL)
    revived = hear("robot.state", lambda event: event.message.run != run)
    assert revived.mode == "off"
    up.compose("up", "--detach", "--no-deps", "--force-recreate", "actuator")
    assert hear("robot.state", lambda event: event.message.run != revived.run).mode == "off"


def test_a_health_check_fails_when_no_data_flows(up):
    grabber = up.containers()["grabber"]
    grabber.stop()
    grabber.reload()
    assert grabber.attrs["State"]["ExitCode"] == 0
    up.await_health("pose", "unhealthy")
    grabber.start()
    up.await_health("pose", "healthy")


def test_panoramas_and_recordings_land_where_the_user_can_write(up):
    up.compose("run", "--rm", "cli", "record", "-o", "recordings/a.mcap", "--seconds", "1")
    up.compose("run", "--rm", "cli", "panorama", "start")
    hear("panorama.state", lambda event: event.message.snapshots)
    up.compose("run", "--rm", "cli", "panorama", "save")
    up.compose("run", "--rm", "cli", "panorama", "stop")
    output = up.folder / "output"
    assert (output / "recordings/a.mcap").stat().st_size
    assert list(output.glob("panoramas/**/*.json"))
    with httpx.Client(base_url="http://127.0.0.1:8765", trust_env=False) as gateway:
        name = gateway.get("/panoramas").json()[0]["name"]
        served = gateway.get(f"/panoramas/{name}").content
    assert served == (output / "panoramas" / name).read_bytes()
    as_owner = {"user": OWNER, "group": OWNER, "extra_groups": [], "cwd": output}
    subprocess.run(
        "touch mine && rm -r recordings/* panoramas/*/*", shell=True, check=True, **as_owner
    )


def test_a_service_is_swapped_for_a_strangers_while_the_others_keep_running(up):
    (context := up.folder / "stranger").mkdir()
    entrypoint = json.dumps(["python", "-c", STRANGER])
    (context / "Dockerfile").write_text(f"FROM {IMAGE}\nENTRYPOINT {entrypoint}\n")
    up.engine.images.build(path=str(context), tag="stranger:test", forcerm=True)
    before = up.pids()
    up.compose("rm", "--stop", "--force", "nod")
    up.configure("replace-nod", NOD_IMAGE="stranger:test")
    up.compose("up", "--detach")
    assert hear("gesture.nod").source == "stranger"
    after = up.pids()
    del before["nod"], after["my-nod"]
    assert after == before


def test_a_second_camera_a_host_grabber_and_the_encrypted_ports(up, stack):
    keys = KeyFolder(up.folder / "keys")
    keys.add("guest", True, up.folder / "guest.key")
    subprocess.run(["chown", "-R", "1000", keys.folder], check=True)
    up.compose("rm", "--stop", "--force", "grabber")
    up.configure("robot-camera", "host-grabber", "remote", ROBOT_SOURCE="demo", KEYS=keys.folder)
    up.compose("up", "--detach")
    assert "grabber" not in up.containers()
    with Client("robot.frame"):  # the virtual robot sends it too, and may own the topic
        hear(
            "status.heartbeat",
            lambda e: e.message.source == "grabber" and e.message.outputs["robot.frame"].count,
        )
    stack.headcue("serve", "grabber", "--source", "demo", env=os.environ)
    assert hear("gesture.nod", key=up.folder / "guest.key").origin == "demo"


def test_a_video_stands_in_for_the_camera(up):
    up.configure("video", VIDEO=f"./{up.clip.name}")
    up.compose("up", "--detach", "--no-deps", "grabber")
    hear("gesture.nod", lambda event: event.message.origin == "live")


def test_by_default_it_waits_for_a_camera_and_plays_the_demo_only_on_request(up):
    need(not list_cameras(), "a machine with no camera")
    up.configure(SOURCE="")
    up.compose("up", "--detach", "--no-deps", "grabber")
    assert "No camera" in hear("grabber.state", lambda e: e.message.active == "none").fault
    wait_until(lambda: "No camera is found" in up.compose("logs", "grabber"))
    reply = httpx.post("http://127.0.0.1:8765/camera/demo", trust_env=False, timeout=PATIENCE_S)
    assert reply.json()["active"] == "demo"
    assert hear("pose.landmarks", lambda event: event.message.faces).origin == "demo"
    assert up.containers()["grabber"].attrs["RestartCount"] == 0


def test_the_grabber_may_open_video_devices_that_appear_later_and_no_others(up):
    grabber = up.containers()["grabber"]
    with (
        tempfile.TemporaryDirectory(dir="/dev") as folder,
        tempfile.NamedTemporaryFile(dir="/dev/shm"),
    ):
        os.chmod(folder, 0o755)  # noqa: PTH101
        # No driver has these numbers. 60 is reserved for experiments.
        for major, outcome in ((81, b"No such device"), (60, b"not permitted")):
            os.mknod(f"{folder}/{major}", stat.S_IFCHR | 0o444, os.makedev(major, 255))
            assert outcome in grabber.exec_run(f"cat {folder}/{major}").output
        assert grabber.exec_run("find /dev/shm /dev/pts -mindepth 1").output == b""


@pytest.mark.parametrize("overrides", [(), ("camera",)])
def test_a_named_camera_that_is_missing_is_waited_for(built, overrides):
    built.configure(*overrides, SOURCE="", CAMERA="/dev/video63")
    built.compose("up", "--detach", "grabber")
    hear("grabber.state", lambda event: "camera /dev/video63" in (event.message.fault or ""))


@pytest.mark.parametrize(
    "overrides",
    [("reachy-mini",), ("reachy-mini", "host-network"), ("meka",), ("aibo",), ("tiago",)],
)
def test_each_robots_override_selects_its_robot(built, overrides):
    built.configure(*overrides, ROBOT_ADDRESS="127.0.0.1")
    services = json.loads(built.compose("config", "--format", "json"))["services"]
    actuator = services["actuator"]
    assert actuator["environment"]["HEADCUE_ACTUATOR__ROBOT"] == overrides[0]
    assert (actuator.get("network_mode") == "host") == (overrides[-1] in ("host-network", "tiago"))
    if overrides == ("tiago",):  # this image has no DDS
        assert "ros2" in services["broker"]["build"]["args"]["EXTRAS"]
        return
    built.compose("up", "--detach", "actuator")
    assert not hear("robot.state", lambda e: overrides[0] in e.message.profile.lower()).connected


def test_the_ros_override_puts_the_grabber_and_a_private_gateway_on_the_hosts_network(built):
    built.configure("ros2")
    services = json.loads(built.compose("config", "--format", "json"))["services"]
    assert services["grabber"]["network_mode"] == services["gateway"]["network_mode"] == "host"
    assert services["gateway"]["environment"]["HEADCUE_GATEWAY__BIND"] == "127.0.0.1"
    assert "ros2" in services["broker"]["build"]["args"]["EXTRAS"]
