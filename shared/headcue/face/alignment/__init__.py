"""Photometric alignment of a 3D face template to an image pyramid."""
