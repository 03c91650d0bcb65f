"""Live sources and periodic jobs: what is saved about them, and the threads that run them."""
