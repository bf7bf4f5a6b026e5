"""`headcue run`: every service as a child process."""
