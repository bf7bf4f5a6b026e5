"""Faces: the networks, the average face, photometric alignment and rendering."""
