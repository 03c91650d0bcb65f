"""Outside data in, Signals out: one module for each service or file format."""
