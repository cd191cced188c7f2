"""MAYDAY in a project's own tests and pipelines: baselines, JUnit, pytest and exported tests."""
