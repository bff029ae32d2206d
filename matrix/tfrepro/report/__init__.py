"""Shows tables and answers to people and programs.

The terminal, Markdown, the comment, JSON and CSV, JUnit, the generated pages and the site. A report
chooses words and layout only: what is true of a place is decided in `results`.
"""
