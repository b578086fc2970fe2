"""One module for each library. Its `trainers` yields what the fixes are pasted into."""
