"""The tracker's face mesh and texture model."""
