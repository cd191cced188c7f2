"""Candidate interventions, learned from traces."""
