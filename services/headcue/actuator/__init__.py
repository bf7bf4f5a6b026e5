"""The robot's head: nodding back, imitating and obeying commands, within its limits."""
