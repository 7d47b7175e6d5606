<br />
<b>Warning</b>: something is deprecated in <b>feed.php</b><br />
<?xml version="1.0"?>
<rss version="0.91"><channel><title>Test</title><item><title>After a warning</title></item></channel></rss>
