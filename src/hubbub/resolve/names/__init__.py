"""One name for each company, person or other thing, with or without a master list."""
