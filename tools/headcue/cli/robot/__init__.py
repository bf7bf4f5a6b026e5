"""What the `headcue robot` commands do."""
