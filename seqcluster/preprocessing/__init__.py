"""Conversion of a user's `data` and `dist_fun` to validated rows and a fitted pipeline."""
