"""Posting each event to a URL, in order. Each URL has its own task and position in the journal."""

import asyncio
import logging
import time

import httpx
from pydantic import HttpUrl

from headcue.gateway.hub import Hub
from headcue.gateway.journal import Item
from headcue.gateway.messages import DEFAULT_EVENTS, WebhookHealth
from headcue.urls import shows_host

ATTEMPT_S = 3.0
PAUSES_S = (0.25, 0.5, 1.0, 2.0, 4.0)
"""Between the attempts at one event. More would outlast longer outages, and hold up the next."""
STALE_S = 60.0
"""An event that has waited this long behind others is dropped."""
_WORTH_RETRYING = (408, 425, 429)

log = logging.getLogger(__name__)


async def post_events(hub: Hub, url: HttpUrl) -> None:
    health = WebhookHealth(host=f"{url.host}:{url.port}" if shows_host(str(url)) else "...")
    hub.webhooks.append(health)
    with hub.listen(DEFAULT_EVENTS) as listener:
        # A proxy from the environment would be sent what was meant for this machine.
        async with httpx.AsyncClient(timeout=None, trust_env=False) as client:
            while items := await listener.next():
                for item in items:
                    if await _deliver(client, str(url), item, health):
                        health.delivered += 1
                    else:
                        health.dropped += 1


async def _deliver(client: httpx.AsyncClient, url: str, item: Item, health: WebhookHealth) -> bool:
    for pause_s in (0, *PAUSES_S):
        if time.monotonic() + pause_s - item.noted_s > STALE_S:
            break
        await asyncio.sleep(pause_s)
        error, final = await _attempt(client, url, item)
        if error != health.error:
            health.error = error
            log.warning("The webhook at %s %s.", health.host, error or "works again")
        if final:
            return error is None
    return False


async def _attempt(client: httpx.AsyncClient, url: str, item: Item) -> tuple[str | None, bool]:
    """What went wrong, and whether that is the end of it. The reply's body is never read."""
    headers = {"content-type": "application/json"}
    try:
        async with (
            asyncio.timeout(ATTEMPT_S),
            client.stream("POST", url, content=item.json_with_id, headers=headers) as response,
        ):
            status = response.status_code
    except TimeoutError:
        return f"does not answer within {ATTEMPT_S:g} s", False
    except (httpx.HTTPError, httpx.InvalidURL) as error:  # their text may quote the URL
        return f"cannot be reached ({type(error).__name__})", False
    if response.is_success:
        return None, True
    return f"answers {status}", status < 500 and status not in _WORTH_RETRYING
