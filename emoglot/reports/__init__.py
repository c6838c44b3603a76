"""What a labelled corpus feels, and how far to trust that."""
