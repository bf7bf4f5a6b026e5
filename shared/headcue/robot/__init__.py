"""What the services that meet a moving robot head share."""
