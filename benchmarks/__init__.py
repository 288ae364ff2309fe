"""hilbot beside its peers. See docs/benchmarks.md.

The peers' interpreters import this package too, so it imports nothing.
"""
