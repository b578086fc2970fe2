"""What to train, and what it showed: arms, trainers, scores and statistics."""
