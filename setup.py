"""Finds the packages. pyproject.toml cannot, as one folder is installed under another name."""

from setuptools import find_namespace_packages, setup

folders = find_namespace_packages(include=["hilbot", "hilbot.*", "adapters", "adapters.*"])
setup(
    # "adapters" is a well-known, unrelated package, so ours never installs at top level.
    packages=[name if name.startswith("hilbot") else f"hilbot.{name}" for name in folders],
    package_dir={"hilbot": "hilbot", "hilbot.adapters": "adapters"},
)
