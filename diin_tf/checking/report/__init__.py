"""Shows results to a person: a summary, a table and a page."""
