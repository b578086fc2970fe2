"""The page that explores what a gamma means."""
