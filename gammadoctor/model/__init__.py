"""The shared nouns, as frozen data."""
