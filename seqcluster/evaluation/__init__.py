"""How many clusters there are, and how far a clustering can be trusted."""
