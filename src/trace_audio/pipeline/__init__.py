"""The workflow: planning, and the steps that the rules call."""
