"""A model set against a study's ground truth: who is scored, the scores, and the review queue."""
