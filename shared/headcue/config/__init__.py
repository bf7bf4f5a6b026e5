"""Settings: one model, with a section for each service."""
