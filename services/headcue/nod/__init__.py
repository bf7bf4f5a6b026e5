"""Nods and shakes from head poses."""
