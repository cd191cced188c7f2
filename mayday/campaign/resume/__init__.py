"""What lets a campaign stop at any point and go on: its journal, checkpoints and replay."""
