"""What keeps the head from moving when it should not."""
