package article

import (
	"iter"
	"net/url"
	"strings"

	"github.com/newslett/newslett/pkg/text"
)

// Field is a part of an article that a query can name. Its values are stored.
type Field uint8

const (
	Text Field = iota // searched together with the title
	Title
	Author
	Site
	Category
	Feed // never stored: what a feed is called depends on who follows it

	// Fields counts the values above.
	Fields
)

// IsStemmed reports whether the field is prose. Names are not stemmed.
func (f Field) IsStemmed() bool { return f <= Title }

// IsLabel reports whether the field holds whole values, not running text.
func (f Field) IsLabel() bool { return f >= Site }

// MaxNear is the most words that NEAR can reach across.
const MaxNear = 1000

const maxHostName = 253

// Document is an article as words.
type Document struct {
	ID       ID
	Source   SourceID // zero for an article that was erased
	Date     int64    // Unix seconds
	Arrived  int64    // likewise
	Backfill bool
	CopyOf   ID
	Language text.Language
	Words    [Fields][]*text.Word
}

// Analyze splits the article into words.
func (a *Article) Analyze() *Document {
	d := &Document{
		ID: a.ID, Source: a.Source, Date: a.Date().Unix(), Arrived: a.Arrived.Unix(),
		Backfill: a.Backfill, CopyOf: a.CopyOf, Language: text.LanguageOf(a.Language),
	}
	d.Words[Text] = text.Words(d.Language, a.Text)
	d.Words[Title] = text.Words(d.Language, a.Title)

	for i, author := range a.Authors {
		if i > 0 {
			d.Words[Author] = append(d.Words[Author], text.WordOf(text.Unstemmed, ";")) // no phrase spans two people
		}
		d.Words[Author] = append(d.Words[Author], text.Words(text.Unstemmed, author)...)
	}
	for _, category := range a.Categories {
		d.Words[Category] = append(d.Words[Category], text.WordOf(text.Unstemmed, Label(category)))
	}
	if link, err := url.Parse(a.Link); err == nil && len(link.Hostname()) <= maxHostName {
		for site := link.Hostname(); site != ""; _, site, _ = strings.Cut(site, ".") {
			d.Words[Site] = append(d.Words[Site], text.WordOf(text.Unstemmed, site))
		}
	}
	return d
}

// Label is the spelling under which a category or a feed's name is matched.
func Label(value string) string { return strings.Join(strings.Fields(value), " ") }

// LanguageOf returns the language in which a field's words are analysed.
func (d *Document) LanguageOf(f Field) text.Language {
	if f.IsStemmed() {
		return d.Language
	}
	return text.Unstemmed
}

// TitlePosition is where the title starts within the Text field: so far past
// the text that neither a phrase nor NEAR spans the two.
func (d *Document) TitlePosition() uint32 { return uint32(len(d.Words[Text])) + MaxNear + 1 }

// Positions yields a field's words with their rising positions.
func (d *Document) Positions(f Field) iter.Seq2[uint32, *text.Word] {
	return func(yield func(uint32, *text.Word) bool) {
		for i, w := range d.Words[f] {
			if !yield(uint32(i), w) {
				return
			}
		}
		if f != Text {
			return
		}
		for i, w := range d.Words[Title] {
			if !yield(d.TitlePosition()+uint32(i), w) {
				return
			}
		}
	}
}
