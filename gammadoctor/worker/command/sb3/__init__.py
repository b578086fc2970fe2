"""Changes, watches and resumes a script's training through Stable-Baselines3's public classes."""
