"""Lets `python -m mayday` stand in for the `mayday` command."""

from mayday.cli.main import main

main()
