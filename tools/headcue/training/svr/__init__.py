"""Training the dlib engine's SVRs."""
