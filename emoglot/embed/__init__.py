"""Stage 2: a post's tokens and windows, and a vector for each window."""
