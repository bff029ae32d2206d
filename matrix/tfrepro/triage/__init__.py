"""Help with the next bug report.

`explain` finds a pasted error in the catalog, `draft` turns a report into a repro, `bisect` finds
where a behaviour changed, `reduce` shrinks a script, and `check` reads a project before an upgrade.
"""
