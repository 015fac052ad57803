"""Presentation of results: summary statistics, tables, text, notebook views and the report."""
