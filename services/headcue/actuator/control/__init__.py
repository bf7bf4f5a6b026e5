"""What the head should do: behaviours give goals, and the motion generator gives targets."""
