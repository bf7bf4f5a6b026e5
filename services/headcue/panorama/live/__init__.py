"""The live panorama: choosing, registering and storing a robot's snapshots."""
