"""The logic of the GitHub workflows, so that their YAML stays thin."""
