package feed

import (
	"fmt"
	"net/url"
	"testing"
)

func TestSettingBodiesAsideChangesNoText(t *testing.T) {
	const rssItem = `<rss xmlns:content="http://purl.org/rss/1.0/modules/content/"><channel><item><title>t</title>%s</item></channel></rss>`
	const atomEntry = `<feed xmlns="http://www.w3.org/2005/Atom"><entry><title>t</title>%s</entry></feed>`
	for _, c := range []struct {
		frame, body string
		setAside    int
	}{
		{rssItem, `<description>a &lt;b&gt;bold&lt;/b&gt; &amp;amp; ?x=1&copy=2 &#8217;</description>`, 1},
		{rssItem, "<content:encoded>\n <![CDATA[<p>a &amp; <description>b</description></p>]]>\n</content:encoded>", 1},
		{rssItem, `<description></description><content:encoded>both</content:encoded>`, 2},
		{rssItem, `<description><![CDATA[one]]><![CDATA[ two]]></description>`, 0},
		{rssItem, `<description>before <![CDATA[<b>inside</b>]]> after</description>`, 0},
		{rssItem, `<description>naked <b>markup</b> <description>within</description></description>`, 1},
		{rssItem, `<!-- <description>a comment</description> --><description/>`, 0},
		{atomEntry, `<content type="html" xml:base="https://a.example/">&lt;p&gt;one&lt;/p&gt;two</content>`, 1},
		{atomEntry, `<content type="html" src="https://a.example/"/><summary type="html"><![CDATA[<i>short</i>]]></summary>`, 1},
		{atomEntry, `<content type="html" title="a > b">text</content>`, 0},
	} {
		document, parse := fmt.Sprintf(c.frame, c.body), parseRSS
		if c.frame == atomEntry {
			parse = parseAtom
		}
		skeleton, bodies := setAside(document)
		got, gotErr := parse(skeleton, bodies, &url.URL{})
		want, wantErr := parse(document, nil, &url.URL{})
		if gotErr != nil || wantErr != nil {
			t.Fatalf("%s: %v, %v", c.body, gotErr, wantErr)
		}
		if got.Entries[0].Text != want.Entries[0].Text || len(bodies) != c.setAside {
			t.Errorf("%s: %q with %d set aside, want %q with %d", c.body, got.Entries[0].Text, len(bodies), want.Entries[0].Text, c.setAside)
		}
	}
}
