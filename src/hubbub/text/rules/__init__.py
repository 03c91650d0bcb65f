"""Reads the rules in packs, and matches their phrases and patterns. Nothing here needs the model."""
