"""Custom analytics: users' own Python, run in the workers over the rows of a query."""
