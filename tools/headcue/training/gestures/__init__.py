"""Fitting the gesture detectors to labelled pose tables."""
