package api

import (
	"encoding/json"
	"time"
)

// Article is an article as a match for a query. All its text is plain.
type Article struct {
	ID           uint32    `json:"id"`
	Title        string    `json:"title"`
	Link         string    `json:"link"`
	Feed         string    `json:"feed"`
	Published    time.Time `json:"published"`
	Authors      []string  `json:"authors,omitempty"`
	Categories   []string  `json:"categories,omitempty"`
	Snippet      string    `json:"snippet" doc:"The passage that matched."`
	TitleMarks   []Mark    `json:"titleMarks,omitempty"`
	SnippetMarks []Mark    `json:"snippetMarks,omitempty"`
	Copies       []Copy    `json:"copies,omitempty" doc:"Other matches that tell the same story, up to 100: in an alert's inbox, and with collapse."`
}

// Copy is an article that tells the same story as another.
type Copy struct {
	ID        uint32    `json:"id"`
	Title     string    `json:"title"`
	Link      string    `json:"link"`
	Feed      string    `json:"feed"`
	Published time.Time `json:"published"`
}

// Mark is a run of words that matched, in Unicode code points from 0.
type Mark struct {
	Start int `json:"start"`
	End   int `json:"end" doc:"Exclusive."`
}

// FullArticle is an article with its whole text.
type FullArticle struct {
	Article
	Text string `json:"text"`
}

// Results is one page of a search.
type Results struct {
	Total    int       `json:"total" doc:"The exact number of matches, or with collapse, of stories."`
	Next     *string   `json:"next" doc:"The cursor of the next page, or null on the last."`
	Head     uint32    `json:"head" doc:"The latest article that the search saw. A stream with this since misses nothing after it."`
	Articles []Article `json:"articles"`
}

// Explanation says how a query was read and what it finds.
type Explanation struct {
	Query   string      `json:"query" doc:"Fully bracketed."`
	Total   int         `json:"total"`
	Terms   []TermCount `json:"terms"`
	ByDay   []DayCount  `json:"byDay" doc:"Days in UTC that have a match, earliest first."`
	ByFeed  []FeedCount `json:"byFeed" doc:"Most matches first."`
	Warning string      `json:"warning,omitempty"`
}

// TermCount is the number of articles that hold one word of a query.
type TermCount struct {
	Term  string `json:"term"`
	Stem  string `json:"stem" doc:"In English, or the word itself where it is not stemmed."`
	Count int    `json:"count"`
}

// DayCount is the number of matches on one day.
type DayCount struct {
	Day   string `json:"day" format:"date"`
	Count int    `json:"count"`
}

// FeedCount is the number of matches from one feed.
type FeedCount struct {
	Feed  string `json:"feed"`
	Count int    `json:"count"`
}

// Command is a JSON frame sent to /subscribe.
type Command struct {
	Op string `json:"op"`
	// ID is the client's name for the subscription: a string or a number.
	ID    json.RawMessage `json:"id"`
	Query string          `json:"query"`
	// Since is an article id, or "now".
	Since json.RawMessage `json:"since"`
}

// The types of Event.
const (
	EventArticle = "article"
	EventLive    = "live"
	EventError   = "error"
)

// Event is a JSON frame from /subscribe, or the data of a server-sent event.
type Event struct {
	Type    string          `json:"type"`
	ID      json.RawMessage `json:"id,omitempty"`
	Article *Article        `json:"article,omitempty"`
	Cursor  *uint32         `json:"cursor,omitempty"`
	Detail  string          `json:"detail,omitempty"`
}
