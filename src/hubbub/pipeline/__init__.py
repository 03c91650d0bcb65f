"""Batching, analysis in workers, and the way into the store."""
