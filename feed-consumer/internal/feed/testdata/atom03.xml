<feed version="0.3" xmlns="http://purl.org/atom/ns#">
<entry><id>1</id><title mode="escaped" type="text/html">Old &amp;amp; new</title><link rel="alternate" type="text/html" href="/old"/>
  <issued>2005-01-13T10:00:00+09:00</issued><content type="text/html" mode="escaped">&lt;p class="x"&gt;Escaped&lt;/p&gt;</content></entry>
</feed>
