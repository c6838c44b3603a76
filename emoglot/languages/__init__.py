"""Language codes, and identifying a post's language."""
