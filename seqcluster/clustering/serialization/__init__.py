"""Saving a clustering as JSON, and loading it with every field validated."""
