"""The broker: the only process that binds to the bus."""
