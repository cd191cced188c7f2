"""The gateway between an agent and the books, which records calls and injects faults."""
