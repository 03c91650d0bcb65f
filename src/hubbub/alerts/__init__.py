"""Rules that watch stored signals, and the notices that they send."""
