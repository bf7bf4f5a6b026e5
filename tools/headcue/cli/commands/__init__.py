"""Each module here adds its commands to `headcue.cli.app`.

All are imported at every start, so each imports its heavy libraries inside the command.
"""
