"""Files to sentence pairs: sources, formats, columns and labels."""
