"""Each measure takes the sizes, and returns its rows of the table."""
