"""Fetching and converting checkpoints, and choosing the device that runs them."""
