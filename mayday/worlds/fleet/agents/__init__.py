"""The scripted agents of the fleet world."""
