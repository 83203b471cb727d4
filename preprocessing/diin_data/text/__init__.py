"""Tokens, tags and matches. Exports build their graphs from the rules stated here."""
