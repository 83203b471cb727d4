"""How the checker's ready models, and its classifier of statements, are made."""
