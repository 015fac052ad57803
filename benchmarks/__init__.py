"""Benchmarks of seqcluster against peer libraries. Run `python -m benchmarks --help`."""
