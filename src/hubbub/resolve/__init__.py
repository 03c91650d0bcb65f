"""Which mentions are the same thing: names, topic groups, places and stories."""
