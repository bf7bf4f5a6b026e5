"""Work on files, with the same classes that run live."""
