"""Symptoms by subject. Each is one test with a named threshold; none names a cause."""
