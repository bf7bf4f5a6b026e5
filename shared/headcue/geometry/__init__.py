"""Angle conventions and the pinhole camera."""
