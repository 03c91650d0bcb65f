"""The built-in readers, one module for each kind of source."""
