"""Runs the user's own training command, unedited, and keeps it from the user's files.

`runner` starts the command, and needs only the standard library. `site/sitecustomize.py` then
loads `hooks` into each Python process that the command starts.
"""
