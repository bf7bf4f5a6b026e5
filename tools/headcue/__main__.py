"""`python -m headcue`."""

from headcue.cli.main import main

main()
