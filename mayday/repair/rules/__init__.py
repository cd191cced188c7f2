"""Learns policy rules. A condition may refuse a write only once an experiment has earned that."""
