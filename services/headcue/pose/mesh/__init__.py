"""The default engine: the landmark network on key frames, photometric alignment between."""
