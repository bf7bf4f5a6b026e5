"""Pictures from files, streams and cameras."""
