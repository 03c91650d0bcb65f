"""The recipe for the bundled model. See docs/training.md."""
