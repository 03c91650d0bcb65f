"""Sends what is written to a workspace on to another hubbub or to Kafka."""
