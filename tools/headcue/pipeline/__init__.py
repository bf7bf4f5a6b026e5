"""headcue in your own process: frames in, events out."""

from headcue.pipeline.pipeline import OpenQuestion, Pipeline

__all__ = ["OpenQuestion", "Pipeline"]
