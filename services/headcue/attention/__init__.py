"""The addressee, and their answers."""
