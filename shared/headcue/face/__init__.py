"""Faces: the average face, its fit to landmarks, and what the pose engines share."""
