"""What has been measured, and what it means.

The store on disk, the one rule for which observation of a cell wins, the table of classified cells,
the answers that every report shows, the index of names, and the suite that holds them together.
"""
