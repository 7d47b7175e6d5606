package article

import (
	"iter"
	"net/url"
	"strings"
	"sync"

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
	d, written := a.Wordless(), scratch.Get().(*[]string)
	defer scratch.Put(written)
	for f := range Feed {
		*written = a.AppendWritten((*written)[:0], f)
		d.Words[f] = text.AppendWords(nil, d.LanguageOf(f), *written)
	}
	return d
}

var scratch = sync.Pool{New: func() any { return new([]string) }}

// Wordless returns all of the article's document but its words.
func (a *Article) Wordless() *Document {
	return &Document{
		ID: a.ID, Source: a.Source, Date: a.Date().Unix(), Arrived: a.Arrived.Unix(),
		Backfill: a.Backfill, CopyOf: a.CopyOf, Language: text.LanguageOf(a.Language),
	}
}

// AppendWritten appends the words of a field as they are written.
func (a *Article) AppendWritten(written []string, f Field) []string {
	switch f {
	case Text:
		written = text.AppendTokens(written, a.Text)
	case Title:
		written = text.AppendTokens(written, a.Title)
	case Author:
		for i, author := range a.Authors {
			if i > 0 {
				written = append(written, ";") // no phrase spans two people
			}
			written = text.AppendTokens(written, author)
		}
	case Site:
		if link, err := url.Parse(a.Link); err == nil && len(link.Hostname()) <= maxHostName {
			for site := link.Hostname(); site != ""; _, site, _ = strings.Cut(site, ".") {
				written = append(written, site)
			}
		}
	case Category:
		for _, category := range a.Categories {
			written = append(written, Label(category))
		}
	}
	return written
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
