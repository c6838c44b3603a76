"""Samples, shares and their correction. Nothing here draws or writes HTML."""
