"""How often both engines search for new faces. A search costs many times a tracked frame."""

IDLE_INTERVAL_S = 0.2
"""Between searches while no face is tracked."""
TRACKING_INTERVAL_S = 0.87
"""Between searches while a face is tracked, so that a new face is found within a second.

A lost face is also sought where it was last seen for this long, until a regular search is due.
"""
FULL_SEARCH_S = 6.0
"""The default engine searches this often whatever its change check says, in case that missed."""
