"""Running payloads at places.

A plan says what runs where. A sandbox runs payloads and stores nothing. The runner joins the two,
reuses what is known and records the rest. Shards, the GPU probe and `doctor` are here too.
"""
