"""Tables and all SQL. Functions that take a connection never commit."""
