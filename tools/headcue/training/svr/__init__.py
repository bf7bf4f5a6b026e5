"""Training the dlib engine's two SVRs."""
