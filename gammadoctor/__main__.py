"""Lets `python -m gammadoctor` stand for the command."""

from gammadoctor.cli.main import main

raise SystemExit(main())
