"""Why a run failed: shrinking, experiments and root causes."""
