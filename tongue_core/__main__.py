"""`python -m tongue_core` is the `tonguemap` command."""

from tongue_core.cli import main

main()
