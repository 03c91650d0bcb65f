"""One module for each area. They import the rest of hubbub inside their functions, to start quickly."""
