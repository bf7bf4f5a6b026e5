"""Compositing: exposure compensation, seam finding and blending."""
