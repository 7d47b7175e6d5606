package markup

import (
	"net/url"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func TestTextOrPlain(t *testing.T) {
	for _, tc := range []struct{ name, source, want string }{
		{"blocks separate words", "<h2>Tides</h2><p>one<br>two</p><ul><li>a</li><li>b</li></ul>", "Tides\none\ntwo\na\nb"},
		{"inline tags do not", "<p>The <b>light</b>house</p>", "The lighthouse"},
		{"scripts and styles are not text", `<p class="x">a</p><script>b()</script><style>c{}</style><script/>d`, "a\nd"},
		{"nor is what is hidden", `<div hidden><div>a</div>b</div><span style="display: none">c</span><img hidden>d`, "d"},
		{"even with no end tag", `<ruby>漢<rp>(<rt>kan</ruby> a<p hidden>b<p>c`, "漢 a\nc"},
		{"white space collapses", "<p> a \u00a0\t\n b\x08c </p>", "a bc"},
		{"a lone tag is text", "Why <dialog> is handy, if a<b", "Why <dialog> is handy, if a<b"},
		{"an escaped tag is text", "Styling &lt;meter&gt; <em>well</em>", "Styling <meter> well"},
		{"twice-escaped entities", "Salt &amp; &#39;pepper&#39;", "Salt & 'pepper'"},
		{"a bare ampersand stays", "R&D at AT&T: cut&copy", "R&D at AT&T: cut&copy"},
		{"colour codes go whole", "\x1b[32mgreen\x1b[0m", "green"},
		{"plain text keeps its lines", "one\r\n\r\ntwo", "one\ntwo"},
	} {
		if got := TextOrPlain(tc.source); got != tc.want {
			t.Errorf("%s: got %q, want %q", tc.name, got, tc.want)
		}
	}
}

func TestASelectorTakesNestedMatchesOnce(t *testing.T) {
	selector, _ := Compile("div, span")
	if got, err := selector.Text("<div>a <div>b</div></div><p>c</p><span>d</span><span>e</span>"); got != "a\nb\nd\ne" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestDecodeGoesByWhatIsDeclared(t *testing.T) {
	for _, tc := range []struct{ name, body, contentType, want string }{
		{"nothing means UTF-8", strings.Repeat(" ", 2000) + "é", "text/xml", "é"},
		{"the header", "<rss>\xec\xee\xf1\xf2", "text/xml; charset=windows-1251", "мост"},
		{"the declaration beats the header", `<?xml version="1.0" encoding="ISO-8859-1"?>` + "\xe9", "text/xml; charset=utf-8", "é"},
		{"a byte order mark beats both", "\xff\xfe<\x00\xe9\x00", "text/xml; charset=utf-8", "<é"},
		{"UTF-16 that is not", `<?xml version="1.0" encoding="UTF-16"?>é`, "", "é"},
		{"a page's meta tag", `<html><meta http-equiv="Content-Type" content="text/html; charset=gbk">` + "\xb5\xc6", "text/html", "灯"},
		{"but not one inside a feed", `<rss><![CDATA[<meta charset="gbk">]]>é`, "", "é"},
		{"a stray byte", "a\xffb", "", "a\ufffdb"},
	} {
		if got, err := Decode([]byte(tc.body), tc.contentType); err != nil || !strings.HasSuffix(got, tc.want) {
			t.Errorf("%s: got %q, %v", tc.name, got, err)
		}
	}
	if _, err := Decode([]byte(`<?xml version="1.0" encoding="klingon"?>`), ""); err == nil {
		t.Error("an unknown encoding was accepted")
	}
}

func TestLink(t *testing.T) {
	base, _ := url.Parse("https://user:secret@news.example/blog/feed.xml")
	for href, want := range map[string]string{
		"../a?x=1&y=2": "https://news.example/a?x=1&y=2", "//other.example/b": "https://other.example/b",
		" http://a.example/c d\n": "http://a.example/c%20d", "http://a.example/%C3%A9/100%": "http://a.example/%C3%A9/100%25",
		"javascript:alert(1)": "", "mailto:desk@news.example": "", "": "",
	} {
		if got := Link(base, href); got != want {
			t.Errorf("Link(%q) = %q, want %q", href, got, want)
		}
	}
}

func FuzzTextOrPlain(f *testing.F) {
	f.Add("<p hidden>a</p> b &amp; <script>c</script>\x00<br/>d")
	f.Fuzz(func(t *testing.T, source string) {
		got := TextOrPlain(strings.ToValidUTF8(source, ""))
		if !utf8.ValidString(got) || got != Plain(got) || strings.ContainsFunc(OneLine(got), unicode.IsControl) {
			t.Errorf("%q gives the untidy %q", source, got)
		}
	})
}
