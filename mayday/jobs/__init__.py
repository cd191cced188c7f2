"""What the commands, the lab and the plugin ask for, with no printing: each job tells events."""
