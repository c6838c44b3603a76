"""How the shipped pipelines are made: a large teacher, and students that learn from it."""
