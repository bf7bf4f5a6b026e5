import contextlib
import io
import re
import time

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from headcue.config.nod import NodSettings
from headcue.gateway.demand import LINGER_S
from headcue.geometry.angles import head_rotation
from headcue.messages import topics
from headcue.messages.status import Heartbeat
from headcue.nod import storage
from headcue.nod.scorer import TRIGGER
from support.people import CAMERA, FAR, NEAR, People, pixel_of
from support.stack import first, wait_until

pytestmark = pytest.mark.slow
MARKUP = "<img src=x onerror=alert(1)>"
COUNT_COLOUR = """(canvas, [r, g, b]) => {
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    const matches = (red, i) => i % 4 == 0 && red == r && data[i + 1] == g && data[i + 2] == b;
    return data.filter(matches).length;
}"""
# The row of the plot with the most pixels in the colour of text is the threshold's.
THRESHOLD_ROW = """(canvas) => {
    const { data, width, height } = canvas.getContext("2d")
        .getImageData(0, 0, canvas.width, canvas.height);
    const counts = Array(height).fill(0);
    for (let i = 0; i < data.length; i += 4) counts[Math.floor(i / 4 / width)] += data[i] == 232;
    return counts.indexOf(Math.max(...counts));
}"""
ADDRESSEE = [143, 211, 255]
TOKEN = "sixteen+letters&more"


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def set_hidden(page, hidden):
    page.evaluate(
        """(value) => {
            Object.defineProperty(document, "hidden", { value, configurable: true });
            document.dispatchEvent(new Event("visibilitychange"));
        }""",
        hidden,
    )


@pytest.fixture(scope="module")
def services(site):
    sets = f"--set=actuator.state_dir={site.stack.folder}"
    names = ("nod", "attention", "actuator", "panorama")
    return {name: site.stack.serve(name, sets, wait=False) for name in names}


@pytest.fixture(scope="module")
def people(site, services):
    with contextlib.closing(People(site.stack.bus)) as people:
        yield people


@pytest.fixture
def dashboard(site, people, page):
    page.goto(site.url)
    expect(page.locator("#services li")).to_have_count(6)
    expect(page.get_by_role("status")).to_have_text("Data is flowing.")
    expect(page.locator("#motion-note")).to_have_text(f"face {NEAR}, the addressee")
    return page


def test_the_addressee_is_marked_and_turns_are_listed(dashboard, people):
    canvas, events = dashboard.locator("#camera canvas"), dashboard.locator("#events")
    wait_until(lambda: canvas.evaluate(COUNT_COLOUR, ADDRESSEE) > 50)
    expect(events).to_contain_text(f"face {NEAR} is the addressee")
    people.yaw_deg[NEAR] = 70
    expect(events).to_contain_text(f"face {NEAR} turned away")
    expect(events).to_contain_text("nobody is the addressee")
    wait_until(lambda: not canvas.evaluate(COUNT_COLOUR, ADDRESSEE))
    people.yaw_deg[NEAR] = 0
    expect(events).to_contain_text(f"face {NEAR} turned towards the camera")


def test_the_slider_tunes_the_detector_and_moves_the_threshold(site, dashboard):
    plot, slider = dashboard.locator("#motion canvas"), dashboard.get_by_label("Sensitivity")
    expect(dashboard.locator("#in-force")).to_have_text("0.50")
    usual_row = plot.evaluate(THRESHOLD_ROW)
    slider.focus()
    for _ in range(6):
        dashboard.keyboard.press("ArrowRight")
    expect(dashboard.locator("#lasting")).to_contain_text("nod.sensitivity = 0.8")
    assert first(site.stack.client("nod.state")).message.sensitivity == 0.8
    wait_until(lambda: plot.evaluate(THRESHOLD_ROW) > usual_row + 10)

    assert site.http.post("/nod/tune", json={"sensitivity": 0.5}).is_success
    expect(slider).to_have_value("0.5")
    wait_until(lambda: plot.evaluate(THRESHOLD_ROW) == usual_row)


def test_a_motion_keeps_its_height_in_the_plot_as_the_threshold_moves(site, page):
    page.goto(site.url)
    model, steps_deg = storage.load(NodSettings()), np.full((20, 3), 0.1, np.float32)
    threshold_at = """async (value) => (await import("./static/plot.js")).thresholdAt(value)"""
    low, usual, high = (
        model.scorer(value).push(steps_deg)[-1, :, TRIGGER] * page.evaluate(threshold_at, value)
        for value in (0, 0.5, 1)
    )
    np.testing.assert_allclose([low / usual, high / usual], 1, atol=0.1)


def test_a_click_plots_another_face_and_a_pause_keeps_its_nod(dashboard, people):
    camera, plot = dashboard.locator("#camera canvas"), dashboard.locator("#motion canvas")
    note = dashboard.locator("#motion-note")
    expect(dashboard.locator("#camera-note")).to_contain_text("click a face")
    u, v = np.multiply(pixel_of(FAR), camera.bounding_box()["width"] / CAMERA.width)
    camera.click(position={"x": u, "y": v})
    expect(note).to_have_text(f"face {FAR}")
    people.gesture(FAR, "nod")
    expect(dashboard.locator("#events li.nod").first).to_contain_text(
        re.compile(rf"face {FAR}, 3 times, up to 1\d°")
    )
    button(dashboard, "Pause plot").click()
    expect(note).to_have_text(f"paused · face {FAR}")

    def band_px():
        """Where the band of the nod begins, above the lanes."""
        return plot.evaluate(
            """(canvas) => canvas.getContext("2d").getImageData(0, 16, canvas.width, 1).data
                .findIndex((value, i) => i % 4 == 3 && value) >> 2"""
        )

    paused_px = band_px()
    assert paused_px > 0
    people.gesture(FAR, "shake")
    expect(dashboard.locator("#events li.shake").first).to_contain_text("not an answer")
    assert band_px() == paused_px
    button(dashboard, "Resume plot").click()
    wait_until(lambda: band_px() != paused_px)
    dashboard.get_by_label("Whose motion").select_option(label="Plot the addressee")
    expect(note).to_have_text(f"face {NEAR}, the addressee")


def test_a_question_shows_who_answered_and_why_a_gesture_was_not_taken(dashboard, people):
    reply = dashboard.locator("#reply")
    button(dashboard, "Try a question").click()
    people.gesture(FAR, "nod")
    expect(reply).to_contain_text(f"The nod of face {FAR} was not taken: not the addressee.")
    expect(reply).to_contain_text("No answer")
    expect(reply).to_contain_text("not the addressee")

    with dashboard.expect_request("**/answer?*"):
        button(dashboard, "Try a question").click()
    people.gesture(NEAR, "shake")
    expect(reply).to_contain_text(f"No, from face {NEAR}")
    expect(dashboard.locator("#events li.shake").first).to_contain_text("would count as no")


def test_a_hidden_tab_invents_no_events(site, dashboard, people):
    rows = dashboard.locator("#events li:is(.found, .lost, .addressee)")
    expect(rows).to_have_count(3)
    people.gesture(FAR, "shake")  # so that the page has an event to resume after
    expect(dashboard.locator("#events li").first).to_contain_text("not an answer")
    set_hidden(dashboard, True)
    dashboard.wait_for_timeout(1000 * (LINGER_S + 1))  # the gateway has stopped watching faces
    set_hidden(dashboard, False)
    people.gesture(FAR, "nod")
    expect(dashboard.locator("#events li").first).to_have_class("nod")
    assert rows.count() == 3


def test_a_deliberate_stop_is_no_trouble_and_release_ends_every_word_of_it(dashboard):
    summary = dashboard.get_by_role("status")
    button(dashboard, "Stop robot").click()
    expect(summary).to_have_text("The robot is stopped. Press Release to let it move.")
    button(dashboard, "Nod").click()
    expect(dashboard.locator("#notice")).to_have_text("The robot is stopped. Press Release.")
    assert dashboard.locator("#summary[data-state=trouble], li[data-state=trouble]").count() == 0
    assert "headcue robot" not in dashboard.inner_text("body")

    button(dashboard, "Release").press("Enter")
    expect(button(dashboard, "Stop robot")).to_be_focused()
    assert not dashboard.locator("#notice").is_visible()
    expect(summary).to_have_text("Data is flowing.")


def test_a_sweep_is_saved_listed_and_never_dropped_without_a_question(site, services, dashboard):
    note, states = dashboard.locator("#panorama-note"), site.stack.client("panorama.state")
    sent = []
    dashboard.on("request", lambda request: request.method == "POST" and sent.append(request.url))
    button(dashboard, "Start").dblclick(delay=120)
    expect(note).to_contain_text("1 snapshot ·")
    assert len(sent) == 1
    button(dashboard, "Pause").click()
    button(dashboard, "New").click()
    expect(dashboard.get_by_role("alertdialog")).to_contain_text("has 1 unsaved snapshot.")
    button(dashboard, "Keep it").press("Enter")
    expect(button(dashboard, "New")).to_be_focused()

    services["panorama"].terminate()
    expect(dashboard.locator("#panorama canvas")).to_be_hidden()
    site.stack.serve("panorama", wait=False)
    expect(dashboard.locator("#panorama canvas")).to_be_visible()

    (snapshot,) = site.stack.folder.rglob("0000.jpg")
    aside = snapshot.rename(site.stack.folder / "aside")
    button(dashboard, "Save").click()
    expect(dashboard.get_by_role("status")).to_contain_text("holds no images")
    aside.rename(snapshot)
    button(dashboard, "Save").press("Enter")
    link = dashboard.get_by_role("link", name="sweep-0001-1.jpg", exact=True)
    expect(link).to_be_visible()
    expect(button(dashboard, "Save")).to_be_focused()
    expect(dashboard.locator("body")).not_to_contain_text("holds no images")
    dashboard.reload()
    with dashboard.expect_popup() as popup:
        link.click()
    popup.value.wait_for_function("() => document.images[0]?.naturalWidth > 0")
    popup.value.close()
    button(dashboard, "New").click()
    expect(note).to_contain_text("0 snapshots")

    button(dashboard, "Start").click()
    first(states, lambda event: str(event.message.folder).endswith("sweep-0002"))
    button(dashboard, "Pause").click()
    button(dashboard, "New").click()
    button(dashboard, "Discard it").click()
    expect(note).to_contain_text("0 snapshots")


def test_nothing_covers_anything_at_320_px(site, dashboard):
    dashboard.set_viewport_size({"width": 320, "height": 568})
    button(dashboard, "Stop robot").click()
    expect(button(dashboard, "Release")).to_be_visible()
    button(dashboard, "Nod").click()
    expect(dashboard.locator("#notice")).to_be_visible()
    overlaps = dashboard.evaluate("""() => {
        scrollTo(0, 0);
        const parts = [...document.querySelectorAll("h1, button, input, select, a, #notice")]
            .filter((part) => part.checkVisibility());
        const meet = (a, b) => a.left < b.right - 1 && b.left < a.right - 1
            && a.top < b.bottom - 1 && b.top < a.bottom - 1;
        return parts.filter((a) => a.scrollWidth > a.clientWidth + 1 || parts.some((b) => a != b
            && meet(a.getBoundingClientRect(), b.getBoundingClientRect()))).map((a) => a.outerHTML);
    }""")
    assert site.http.post("/robot/release").is_success
    assert overlaps == []
    assert dashboard.evaluate("document.documentElement.scrollWidth") == 320


def test_in_forced_colours_the_mode_the_angles_and_the_panorama_are_seen(site, dashboard):
    def seen(locator):
        return np.asarray(Image.open(io.BytesIO(locator.screenshot())).convert("L"))

    dashboard.emulate_media(forced_colors="active", color_scheme="light")
    chosen, other = (np.median(seen(button(dashboard, name))) for name in ("Off", "Imitate"))
    assert abs(chosen - other) > 100
    labels = seen(dashboard.locator("#motion canvas"))[10:-10, 2:50]
    assert labels.max() - np.median(labels) > 150

    assert site.http.post("/panorama/start").is_success
    assert np.percentile(seen(dashboard.locator("#panorama canvas")), 60) < 230
    for action in ("stop", "reset"):
        assert site.http.post(f"/panorama/{action}").is_success


def test_it_asks_for_the_token_and_shows_the_demo_on_a_tablet(own_site, page):
    stack, fetched = own_site.stack, []
    own_site.start(token=TOKEN)
    for name in ("pose", "nod", "attention", "actuator", "panorama", "grabber"):
        stack.serve(name, "--set=camera.source=demo", wait=False)
    page.on("request", lambda request: fetched.append(request.url))
    assert page.goto(own_site.url).status == 401
    expect(page.get_by_role("status")).to_have_text("A token is needed.")
    for token, outcome in (("a guess", "That token is wrong."), (f"{TOKEN} ", "Data is flowing.")):
        page.get_by_label("Token").fill(token)
        page.keyboard.press("Enter")
        expect(page.get_by_role("status")).to_have_text(outcome)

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
    expect(page.get_by_role("alert")).to_contain_text("Saved as sweep-0001-1.jpg")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    assert Image.open(download.value.path()).format == "JPEG"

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
    assert set(page.locator("#services span").all_inner_texts()) == {"unknown"}
    assert page.locator("#services li:not([data-state=unknown])").count() == 0
    own_site.start()
    actor.wait_for_listener(topics.CAMERA_FRAME, topics.DETECTOR_SCORES)
    actor.gesture("shake")
    expect(page.locator("#events li.shake")).to_have_count(1)

    set_hidden(page, True)
    costly = (topics.CAMERA_FRAME, topics.ROBOT_FRAME, topics.DETECTOR_SCORES, topics.ROBOT_STATE)
    wait_until(lambda: not any(map(actor.is_wanted, costly)))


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
        history.addGesture({ ...nod, topic: "gesture.ended", stamp: 102, end_s: 5.5 });
        return history.ended(history.addGesture(nod));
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
