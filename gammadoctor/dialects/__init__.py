"""Each library's tags as named signals in common units, and fixes in its own spelling."""
