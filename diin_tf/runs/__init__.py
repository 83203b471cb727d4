"""What a training leaves on disk: its record, its checkpoint and its best model."""
