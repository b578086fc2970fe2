"""Reaches a server through the system's OpenSSH. It knows nothing of logs or of training."""
