"""The static site. docs/site.md lists its addresses."""
