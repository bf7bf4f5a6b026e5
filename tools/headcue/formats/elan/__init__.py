"""ELAN files (EAF): headcue's own, with a tier for each person, and those that labs keep."""
