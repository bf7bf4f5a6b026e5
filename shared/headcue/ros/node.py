"""Joining a ROS 2 network."""

import os
from typing import Any, NamedTuple
from xml.sax.saxutils import quoteattr

from cyclonedds.builtin import BuiltinDataReader, BuiltinTopicDcpsPublication
from cyclonedds.core import DDSException, InstanceState
from cyclonedds.domain import Domain, DomainParticipant
from cyclonedds.pub import DataWriter
from cyclonedds.qos import Policy, Qos
from cyclonedds.sub import DataReader
from cyclonedds.topic import Topic
from cyclonedds.util import duration

from headcue.errors import UserError

MAX_DOMAIN_ID = 232
MAX_PUBLICATIONS = 10_000
_PREFIX = "rt"
"""What ROS puts before a topic's name in DDS."""
# Without this, nothing reaches a robot that runs Fast DDS.
_FAST_DDS = "<Compatibility><IgnoreTypeInformation>1.15</IgnoreTypeInformation></Compatibility>"
_NO_MULTICAST = "<General><AllowMulticast>false</AllowMulticast></General>"
_PEER = (
    "<Discovery><ParticipantIndex>auto</ParticipantIndex><MaxAutoParticipantIndex>119"
    "</MaxAutoParticipantIndex><Peers><Peer address={}/></Peers></Discovery>"
)


class Publication(NamedTuple):
    """Another node's publisher."""

    topic: str
    type_name: str
    reliable: bool
    latched: bool


def default_domain_id() -> int:
    text = os.environ.get("ROS_DOMAIN_ID", "").strip() or "0"
    if not text.isdecimal() or int(text) > MAX_DOMAIN_ID:
        raise UserError(f"ROS_DOMAIN_ID is {text[:20]}. Give a number from 0 to {MAX_DOMAIN_ID}.")
    return int(text)


def reliable(max_blocking_s: float = 0.0) -> Any:
    return Policy.Reliability.Reliable(duration(seconds=max_blocking_s))


class Node:
    """A process can have one for each domain. DDS finds the other nodes again by itself."""

    def __init__(self, domain_id: int, peer: str | None = None):
        """It looks for nodes by multicast and on this machine, or else only at `peer`."""
        peers = (_NO_MULTICAST if peer else "") + _PEER.format(quoteattr(peer or "127.0.0.1"))
        ours = f"<CycloneDDS><Domain>{_FAST_DDS}{peers}</Domain></CycloneDDS>"
        config = ",".join(filter(None, (ours, os.environ.get("CYCLONEDDS_URI"))))
        try:
            self._domain = Domain(domain_id, config)
            self.participant = DomainParticipant(domain_id)
        except DDSException:
            raise UserError(
                f"Cannot join ROS domain {domain_id}. Check the network, the peer's address and "
                "CYCLONEDDS_URI."
            ) from None
        self._discovery = BuiltinDataReader(self.participant, BuiltinTopicDcpsPublication)

    def writer(self, topic: str, kind: type, *policies: Any) -> DataWriter:
        return DataWriter(self.participant, self._topic(topic, kind), Qos(*policies))

    def reader(self, topic: str, kind: type, *policies: Any) -> DataReader:
        return DataReader(self.participant, self._topic(topic, kind), Qos(*policies))

    def newest_reader(self, publication: Publication, kind: type) -> DataReader:
        """It asks for all that the publisher offers: a reader that asks for more gets nothing,
        and one that asks for less loses a whole picture with each lost packet."""
        return self.reader(
            publication.topic,
            kind,
            reliable() if publication.reliable else Policy.Reliability.BestEffort,
            Policy.Durability.TransientLocal if publication.latched else Policy.Durability.Volatile,
            Policy.History.KeepLast(1),
        )

    def publications(self) -> list[Publication]:
        """Those that have been discovered so far, and are still there."""
        return [
            Publication(
                found.topic_name.removeprefix(_PREFIX),
                found.type_name,
                isinstance(found.qos[Policy.Reliability], Policy.Reliability.Reliable),
                found.qos[Policy.Durability] == Policy.Durability.TransientLocal,
            )
            for found in self._discovery.read(MAX_PUBLICATIONS)
            if found.sample_info.instance_state == InstanceState.Alive
            and found.topic_name.startswith(f"{_PREFIX}/")
        ]

    def _topic(self, name: str, kind: type) -> Topic:
        return Topic(self.participant, _PREFIX + name, kind)
