"""The grabber: pictures from a camera, a stream, a file or the demo."""
