"""The report's temporary database."""

from ..store.temporary_database import temporary_database

__all__ = ["temporary_database"]
