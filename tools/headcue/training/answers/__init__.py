"""Fitting the model that tells an answer from other gestures."""
