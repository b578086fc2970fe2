"""Signals to outcome, checklist, cause and fixes. It returns frozen data and draws nothing."""
