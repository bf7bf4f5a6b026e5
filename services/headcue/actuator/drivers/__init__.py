"""The shipped drivers. Each is found by its entry point, like a user's own."""
