"""Comparison of the clusterings that several distances give for the same rows."""
