"""Links, mentions, hashtags and emoji, and what is done to them before a model reads a post."""
