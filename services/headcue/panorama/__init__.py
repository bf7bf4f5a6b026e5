"""Panoramas from a turning camera: `stitch` for a folder, `service` for the robot."""
