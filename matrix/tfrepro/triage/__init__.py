"""Tools for the next report: explain an error, bisect a script, draft a repro."""
