import shutil
import time

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from headcue.geometry.angles import head_rotation
from headcue.messages import topics
from headcue.messages.status import Heartbeat
from support.needs import need
from support.proxy import StallingProxy
from support.stack import PATIENCE_S, first, wait_until

pytestmark = pytest.mark.slow
expect.set_options(timeout=1000 * PATIENCE_S)
MARKUP = "<img src=x onerror=alert(1)>"
COUNT_COLOUR = """(canvas, [r, g, b]) => {
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    const matches = (red, i) => i % 4 == 0 && red == r && data[i + 1] == g && data[i + 2] == b;
    return data.filter(matches).length;
}"""


@pytest.fixture(scope="module")
def browser():
    need(path := shutil.which("chromium"), "Chromium, from .ci/setup")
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


def test_it_shows_the_demo_on_a_tablet_and_its_buttons_work(own_site, page):
    stack, token, fetched = own_site.stack, "sixteen+letters&more", []
    own_site.start(token=token)
    sets = [f"--set=panorama.folder={stack.folder}", "--set=camera.source=demo"]
    for name in ("pose", "nod", "actuator", "panorama", "grabber"):
        stack.serve(name, *sets, wait=False)
    page.on("request", lambda request: fetched.append(request.url))
    page.goto(f"{own_site.url}/?token=sixteen%2Bletters%26more")

    for panel, colour in (("#camera", [95, 224, 138]), ("#motion", [108, 182, 255])):
        canvas = page.locator(f"{panel} canvas")
        wait_until(lambda c=canvas, rgb=colour: c.evaluate(COUNT_COLOUR, rgb) > 20, panel)
    expect(page.locator("#events li.nod, #events li.shake").first).to_be_visible()
    expect(page.locator("#robot canvas")).to_be_visible()
    page.get_by_role("button", name="Start").click()
    for mode in ("Follow", "Follow and nod", "Imitate"):
        button = page.get_by_role("button", name=mode, exact=True)
        button.click()
        expect(button).to_have_attribute("aria-pressed", "true")
    expect(page.locator("#panorama canvas")).to_be_visible()
    page.get_by_role("button", name="Stop robot").click()
    expect(page.locator("#robot-note")).to_contain_text("stopped")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text(f"Saved as {stack.folder}")

    assert all(url.startswith(own_site.url) for url in fetched)
    for width, height in ((768, 1024), (1024, 768)):
        page.set_viewport_size({"width": width, "height": height})
        size = page.evaluate("[document.body.scrollWidth, document.body.scrollHeight]")
        assert size[0] <= width
        assert size[1] <= 1.1 * height


def test_text_stays_text_and_the_page_recovers_and_then_costs_nothing(own_site, page):
    actor = own_site.start().actor(MARKUP)
    page.goto(own_site.url)
    beat = Heartbeat(stamp=time.time(), pid=1, trouble=MARKUP, inputs={}, outputs={})
    summary = page.get_by_role("status")
    wait_until(lambda: actor.send(topics.HEARTBEAT, beat) or MARKUP in summary.text_content())
    assert page.locator("main img, #summary img").count() == 0

    own_site.process.kill()
    expect(summary).to_contain_text("does not answer")
    own_site.start()
    actor.wait_for_listener(topics.CAMERA_FRAME, topics.DETECTOR_SCORES)
    actor.gesture("shake")
    expect(page.locator("#events li.shake")).to_have_count(1)

    page.evaluate("""Object.defineProperty(document, "hidden", { value: true });
        document.dispatchEvent(new Event("visibilitychange"))""")
    costly = (topics.CAMERA_FRAME, topics.ROBOT_FRAME, topics.DETECTOR_SCORES, topics.ROBOT_STATE)
    wait_until(lambda: not any(map(actor.is_wanted, costly)))


@pytest.fixture
def proxy(own_site, page):
    """The page shows a virtual robot through this, on a device whose date is wrong."""
    own_site.start().stack.serve("actuator")
    with StallingProxy(own_site.port) as proxy:
        page.add_init_script("Date.now = () => 0")
        page.goto(proxy.url)
        expect(page.locator("#robot-note")).to_contain_text("resting")
        yield proxy


def test_a_release_pressed_over_a_stalled_link_expires(own_site, page, proxy):
    assert own_site.http.post("/robot/stop").is_success
    release = page.get_by_role("button", name="Release").element_handle()
    release.wait_for_element_state("visible")
    proxy.flowing.clear()
    release.dispatch_event("click")
    expect(page.locator("#notice")).to_contain_text("not confirmed")
    proxy.flowing.set()
    wait_until(lambda: any(b"/release" in asked and b"expired" in r for asked, r in proxy.replies))
    assert first(own_site.stack.client("robot.state")).message.stopped

    page.get_by_role("button", name="Release").click()
    expect(page.locator("#robot-note")).to_contain_text("resting")


def test_a_stop_over_a_stalled_link_warns_until_it_is_confirmed(page, proxy):
    proxy.flowing.clear()
    # Both timers are the page's own, so a loaded machine delays them alike.
    warned_within_two_seconds = page.evaluate("""() => new Promise((done) => {
        document.querySelector("#stop").click();
        setTimeout(() => done(document.querySelector("#stop-warning").checkVisibility()), 1900);
    })""")
    assert warned_within_two_seconds
    expect(page.locator("#robot-note")).to_contain_text("state unknown")
    expect(page.get_by_role("status")).to_contain_text("does not answer")
    expect(page.get_by_role("alert")).to_contain_text("Stop NOT confirmed")
    proxy.flowing.set()
    expect(page.locator("#stop-warning")).to_be_hidden()
    expect(page.locator("#robot-note")).to_contain_text("stopped")


def test_the_axes_turn_as_the_angle_convention_says(site, page):
    page.goto(site.url)
    turned = page.evaluate("""async () => (await import("./static/faces.js"))
        .turned({ yaw_deg: 30, pitch_deg: -20, roll_deg: 10 }, [1, 2, 3])""")
    np.testing.assert_allclose(turned, head_rotation(30, -20, 10) @ [1, 2, 3])


def test_a_gesture_stays_ended_when_the_list_of_past_ones_comes_late(site, page):
    page.goto(site.url)
    ended = page.evaluate("""async () => {
        const history = new (await import("./static/history.js")).History();
        const nod = { stamp: 100, start_s: 4, detected_s: 4.5 };
        history.addGesture("a", { ...nod, topic: "gesture.ended", stamp: 102, end_s: 5.5 });
        return history.ended(history.addGesture("a", nod));
    }""")
    assert ended == 101


def test_a_page_of_another_site_gets_no_websocket(site, page, tmp_path):
    (tmp_path / "other.html").write_text("<p>Another site")
    page.goto((tmp_path / "other.html").as_uri())
    opened = """url => new Promise(done => Object.assign(new WebSocket(url),
        { onopen: () => done(true), onerror: () => done(false) }))"""
    address = f"ws://127.0.0.1:{site.port}/ws"
    assert not page.evaluate(opened, address)
    page.goto(site.url)
    assert page.evaluate(opened, address)
