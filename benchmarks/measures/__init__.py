"""Each module sets up one scene, and yields the rows of the table that it measured."""
