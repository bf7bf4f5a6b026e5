"""The `headcue` command."""
