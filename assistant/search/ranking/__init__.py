"""From a query to its best passages."""
