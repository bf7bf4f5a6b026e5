"""Fitting the models that headcue ships, and those that users make from their own data."""
