"""Articles and documents: a file's bytes in, signals out."""
