"""The fleet world: an agent answers alerts on servers, and may roll them back or terminate them."""
