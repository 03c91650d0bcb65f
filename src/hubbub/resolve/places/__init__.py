"""From place names, profiles and coordinates to points on the map."""
