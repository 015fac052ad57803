"""Figures. Every import of matplotlib is lazy, so it is loaded by the first plot."""
