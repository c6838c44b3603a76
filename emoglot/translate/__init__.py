"""Stage 1: a post's status, its language and any translation."""
