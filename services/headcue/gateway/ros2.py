"""Publishes gestures, answers and the addressee on a ROS 2 topic, as JSON in `std_msgs/String`."""

from cyclonedds.qos import Policy

from headcue.gateway.hub import Hub
from headcue.messages.attention import Verdict
from headcue.messages.topics import ANSWER_VERDICT, ATTENTION_ADDRESSEE, GESTURES
from headcue.ros.node import Node, default_domain_id, reliable
from headcue.ros.types import String

TOPICS = frozenset(topic.name for topic in (*GESTURES, ANSWER_VERDICT, ATTENTION_ADDRESSEE))
KEPT = 100
"""Events kept for a subscriber that is slow to acknowledge them. Writing never waits for it."""


class RosPublisher:
    def __init__(self, topic: str, peer: str | None):
        self._node = Node(default_domain_id(), peer)
        self._writer = self._node.writer(topic, String, reliable(), Policy.History.KeepLast(KEPT))

    async def run(self, hub: Hub) -> None:
        with hub.listen(TOPICS) as listener:
            while items := await listener.next():
                for item in items:
                    if not isinstance(item.message, Verdict) or item.message.accepted:
                        self._writer.write(String(item.json))
