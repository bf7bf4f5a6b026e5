"""Registration: estimating the lens and each photo's rotation."""
