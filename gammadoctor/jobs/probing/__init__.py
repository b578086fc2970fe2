"""A probe as a folder: what is asked for, its processes, and what they leave."""
