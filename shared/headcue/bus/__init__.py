"""Sockets, and the runner that gives them to a service."""
