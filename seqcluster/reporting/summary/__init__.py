"""Per-cluster statistics. Text, tables and HTML are all formatted from one `Summary`."""
