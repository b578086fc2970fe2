"""Pastes each fix into the real library, and reads the value back. See docs/fixes.md."""
