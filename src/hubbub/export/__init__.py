"""Hands the data over: to databases, to files, and to users' own analytics."""
