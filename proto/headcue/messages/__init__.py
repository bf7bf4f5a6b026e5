"""What travels on the bus: the message models, the topic table and the wire encoding."""
