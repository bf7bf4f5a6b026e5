"""Rendered input with known ground truth: a person, the demo's script and a room."""
