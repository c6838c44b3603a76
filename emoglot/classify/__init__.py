"""Stage 3: from a post's vectors to its scores, labels and intensities."""
