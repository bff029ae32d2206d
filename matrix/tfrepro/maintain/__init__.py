"""Operations that change a suite, and the steps of its workflows.

Blessing expectations, writing locks, publishing results and auditing them, planning the schedule
and keeping its tracking issue.
"""
