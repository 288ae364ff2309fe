"""hilbot beside its peers. Each measure's method is in its docstring, and README.md has what they share.

The peers' interpreters import this package too, so it imports nothing.
"""
