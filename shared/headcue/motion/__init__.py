"""From pose messages to each head's own motion. Plain Python, so that the client can use it."""
