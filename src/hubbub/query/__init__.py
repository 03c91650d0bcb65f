"""Search, facets, measures and correlation. All the SQL that reads signals is built here."""
