"""Jobs as folders: stored, started, stopped and followed. No Qt, no torch."""
