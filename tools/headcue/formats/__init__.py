"""File formats: pose, event and label tables, ELAN files, recordings and plots."""
