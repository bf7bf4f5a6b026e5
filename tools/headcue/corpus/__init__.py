"""Annotating a folder of recorded material, and reading the corrections back."""
