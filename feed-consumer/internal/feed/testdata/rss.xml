
<?xml version="1.0" encoding="UTF-8"?>
<?xml-stylesheet href="feed.xsl"?>
<!-- A blank line before the declaration, and <feed> in a comment. -->
<rss version="2.0" xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:content="http://purl.org/rss/1.0/modules/content/">
<channel><title>Test</title><language>fr-CA</language>
<item><title>Salt &amp;amp; <![CDATA[<b>pepper</b>]]> &#8;rise</title><link>../salt</link>
  <dc:creator>News Desk (Coast)</dc:creator><dc:creator>Wire</dc:creator><category>Food</category><category> Food </category>
  <pubDate>Tue, 13 Jan 2026 14:30:00 CET</pubDate><description>Short.</description><content:encoded><![CDATA[<p>One</p><p>two&nbsp;three</p>]]></content:encoded></item>
<item><title>Only a GUID</title><guid>https://news.example/guid</guid><author>desk@news.example (Desk)</author><dc:date>2026-01-13T10:00:00Z</dc:date></item>
<item><title>Episode 1</title><guid isPermaLink="false">1</guid><enclosure url="/1.mp3" type="audio/mpeg"/><description>Notes.</description></item>
<item><title>Unsafe</title><link>javascript:alert(1)</link></item>
</channel></rss>
