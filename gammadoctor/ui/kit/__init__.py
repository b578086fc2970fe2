"""Widgets and helpers that know nothing of any one page."""
