"""Compiled loops over flat arrays. They check no bounds, so callers must validate the rows."""
