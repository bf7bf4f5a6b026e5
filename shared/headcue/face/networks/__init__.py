"""MediaPipe's face networks: fetching them, detecting faces, and inferring landmarks."""
