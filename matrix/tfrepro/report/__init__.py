"""Views of stored observations."""
