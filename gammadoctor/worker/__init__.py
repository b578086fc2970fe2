"""Runs a probe or a training in a child process, in whatever Python the user picks.

It imports the standard library, NumPy, Gymnasium, Stable-Baselines3 and tensorboard, and nothing
else of the app. It records raw rewards and diagnoses nothing.
"""
