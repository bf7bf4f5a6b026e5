"""The dashboard when its link to the gateway is refused or stalls."""

import pytest
from playwright.sync_api import expect

from support.proxy import StallingProxy
from support.stack import first, wait_until

pytestmark = pytest.mark.slow


def test_too_many_clients_is_named_as_the_cause(own_site, page):
    with own_site.start(max_clients=1).events():
        page.goto(own_site.url)
        expect(page.get_by_role("status")).to_contain_text("Raise gateway.max_clients.")
        expect(page.locator("#camera .empty")).to_contain_text("Raise gateway.max_clients.")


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
