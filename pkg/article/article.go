// Package article defines an article, and the analysed form of it that
// queries are matched against.
package article

import "time"

// ID is an article's place in the log. IDs start at 1, have no holes and are
// never reused, so an ID also serves as a cursor.
type ID = uint32

// SourceID names the feed or import that an article came from.
type SourceID = uint32

// Article is one item of a feed. Every string in it is plain text.
type Article struct {
	ID         ID        `bson:"_id"`
	Source     SourceID  `bson:"source"`
	Title      string    `bson:"title"`
	Link       string    `bson:"link"`
	Text       string    `bson:"text"`
	Authors    []string  `bson:"authors,omitempty"`
	Categories []string  `bson:"categories,omitempty"`
	Language   string    `bson:"language,omitempty"`
	Published  time.Time `bson:"published"`
	Arrived    time.Time `bson:"arrived"`
	// Backfill is set for what is not news: a new feed's back catalogue, or an import.
	Backfill bool `bson:"backfill,omitempty"`
	// Public is set if its source was one that everybody sees when it arrived.
	Public bool `bson:"public,omitempty"`
	// CopyOf is an earlier article that tells the same story, or zero.
	CopyOf ID `bson:"copyOf,omitempty"`
}

// Date is when the article counts as published: a date in the future would
// pin it to the top of every search, so its arrival stands in.
func (a *Article) Date() time.Time {
	if a.Published.After(a.Arrived) {
		return a.Arrived
	}
	return a.Published
}

// Size counts the bytes of its text and of all its other long strings.
func (a *Article) Size() int {
	size := len(a.Title) + len(a.Link) + len(a.Text)
	for _, names := range [][]string{a.Authors, a.Categories} {
		for _, name := range names {
			size += len(name)
		}
	}
	return size
}
