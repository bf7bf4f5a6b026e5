import asyncio
from unittest.mock import AsyncMock, MagicMock

import pytest
from pydantic import HttpUrl

from headcue.gateway.webhooks import post_events


@pytest.mark.parametrize(
    ("url", "host"),
    [
        ("https://me:secret@example.org/secret?key=secret", "example.org:443"),
        ("http://me:1234/5678@example.org/", "..."),
        ("http://me:se@cr#et@example.org/", "..."),
    ],
)
def test_a_webhooks_health_shows_no_part_of_its_password(url, host):
    hub = MagicMock(webhooks=[])
    hub.listen().__enter__().next = AsyncMock(return_value=[])  # no event, so nothing is posted
    asyncio.run(post_events(hub, HttpUrl(url)))
    assert [health.host for health in hub.webhooks] == [host]
