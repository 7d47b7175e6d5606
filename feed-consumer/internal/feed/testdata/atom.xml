<feed xmlns="http://www.w3.org/2005/Atom" xmlns:media="http://search.yahoo.com/mrss/" xml:base="https://base.example/a/" xml:lang="sv">
<author><name>Desk</name></author>
<entry><id>urn:1</id><title type="text">Why &lt;dialog&gt; is handy</title><link rel="edit" href="edit"/><link href="one"/>
  <published>2026-01-13T10:00:00Z</published><updated>2026-02-01T10:00:00Z</updated><category term="Web"/>
  <content type="xhtml"><div xmlns="http://www.w3.org/1999/xhtml"><p>a &lt; b</p><p>c</p></div></content></entry>
<entry><id>urn:2</id><title>Video</title><link href="two"/><updated>2026-02-01T10:00:00Z</updated>
  <media:group><media:description>What the video shows.</media:description></media:group></entry>
</feed>
