"""Reads production traces, and turns them into recordings, tasks and attacks."""
