"""Runs that were saved as tables, under the tags that their library gives to TensorBoard."""
