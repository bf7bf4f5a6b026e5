"""The delay that a browser's camera adds, beside the same pictures played by the grabber."""

import shutil
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from headcue.arrays import Array
from headcue.bench.browser_camera import page_with_camera, write_camera_file
from headcue.bench.figures import Bench, Figure
from headcue.bench.live_stack import PATIENCE_S, LiveStack
from headcue.bench.ports import free_bus, free_ports
from headcue.client import Client
from headcue.config.bus import BusSettings
from headcue.errors import UserError
from headcue.messages.pose import Poses
from headcue.messages.topics import HEARTBEAT, POSE_LANDMARKS

WARM_UP_S, SECONDS = 3.0, 15.0


def run(bench: Bench) -> Iterator[Figure]:
    if not (chromium := shutil.which("chromium")):
        raise UserError("The suite browser needs Chromium. Install it.")
    clip = bench.data("videos/answers/ukgebaerden_nod.mp4")
    film = write_camera_file(clip, bench.scratch / "camera.y4m")
    bus, [port] = free_bus(), free_ports(1)
    variables = {
        "HEADCUE_BUS": bus.model_dump_json(exclude_unset=True),
        "HEADCUE_GATEWAY__PORT": str(port),
        "HEADCUE_CAMERA__WAIT": "true",
    }
    with LiveStack(bench, film, variables):
        direct_ms = _delays_ms(bus, lambda poses: poses.stamp)
    yield _figure("capture to pose, from the grabber", direct_ms)
    with (
        LiveStack(bench, Path("/dev/no-camera"), variables),
        page_with_camera(chromium, film, PATIENCE_S) as page,
    ):
        with Client(HEARTBEAT, bus) as client:
            next(event for event in client if event.message.source == "gateway")
        page.goto(f"http://127.0.0.1:{port}/")
        page.get_by_role("button", name="Use this device's camera").click()
        # The page's own clock gives the capture time, and not the gateway's estimate of it.
        origin = page.evaluate("performance.timeOrigin") / 1000
        browser_ms = _delays_ms(bus, lambda poses: origin + poses.time_s)
    yield _figure("capture to pose, from the dashboard", browser_ms)
    yield Figure("added delay", float(np.median(browser_ms) - np.median(direct_ms)), "ms")


def _delays_ms(bus: BusSettings, captured: Callable[[Poses], float]) -> Array:
    delays_s = []
    with Client(POSE_LANDMARKS, bus) as client:
        if not client.receive(PATIENCE_S):
            raise UserError("No poses came. See the error above, or try `headcue demo`.")
        start_s = time.monotonic() + WARM_UP_S
        while (left_s := start_s + SECONDS - time.monotonic()) > 0:
            if (event := client.receive(left_s)) and left_s < SECONDS:
                delays_s.append(time.time() - captured(event.message))
    return np.array([1000 * delay_s for delay_s in delays_s])


def _figure(name: str, delays_ms: Array) -> Figure:
    median, high = np.percentile(delays_ms, [50, 95])
    beside = f"median; 95% within {high:.0f} ms; {len(delays_ms) / SECONDS:.1f} poses a second"
    return Figure(name, median, "ms", beside=beside)
