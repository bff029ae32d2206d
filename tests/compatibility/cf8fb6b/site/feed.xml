<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom">
<id>urn:tfrepro:site:2026-12-25-869cf6e6</id>
<title>tfrepro: what changed between runs</title>
<updated>2026-12-25T17:00:43Z</updated>
<author><name>tfrepro</name></author>
<link rel="self" href="https://example.org/t/feed.xml"/>
<link href="https://example.org/t/changes.html"/>
<entry>
<id>urn:tfrepro:run:2026-12-25-869cf6e6</id>
<title>Run 2026-12-25-869cf6e6: no changes</title>
<updated>2026-12-25T17:00:43Z</updated>
<link href="https://example.org/t/runs/2026-12-25-869cf6e6/index.html"/>
<content type="html">&lt;p&gt;6 measured cells, 6 of them new.
No outcome changed.&lt;/p&gt;
</content>
</entry>
</feed>
