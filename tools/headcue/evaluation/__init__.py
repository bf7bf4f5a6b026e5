"""Scoring detected gestures against labels."""
