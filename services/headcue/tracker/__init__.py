"""The 3D head initializer and tracker of Dornaika and Raducanu."""
