"""Distance measures between rows, each with its definition of a cluster center."""
