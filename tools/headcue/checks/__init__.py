"""`headcue check`, which tries a replacement service, and `headcue doctor`."""
