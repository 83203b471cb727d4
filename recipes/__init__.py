"""How the ready models are made. It is not installed."""
