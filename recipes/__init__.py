"""Scripts that build the word lists and the gazetteer that hubbub ships."""
