package api

import "time"

// Where an article's text, or its link, is taken from.
const (
	FromContent = "CONTENT_ENCODED"
	FromGUID    = "GUID"
	FromLink    = "LINK"
)

// Feed is an entry in somebody's list of feeds.
type Feed struct {
	Name               string `json:"name" doc:"Unique in the list."`
	NewName            string `json:"newName,omitempty" doc:"In a PUT, renames the feed."`
	URL                string `json:"rssUrl,omitempty" doc:"The address of the feed, or of a page that links to it. Only an import has none."`
	ContentLocation    string `json:"contentLocation,omitempty" doc:"CONTENT_ENCODED (default): the text in the feed. LINK or GUID: the page at that address."`
	ContentDomSelector string `json:"contentDomSelector,omitempty" doc:"A CSS selector for the text. Without one, a page gives its main text."`
	ExternalLink       string `json:"externalLink,omitempty" doc:"LINK (default) or GUID: which becomes the article's link."`
	Category           string `json:"category,omitempty" doc:"Folders are separated by /."`
	Language           string `json:"language,omitempty" doc:"A tag such as fr. Overrides what the feed declares."`
	Interval           string `json:"interval,omitempty" doc:"A fixed time between polls, such as 15m."`
}

// FeedHealth is a feed with the outcome of its polls.
type FeedHealth struct {
	Feed
	Articles      int       `json:"articles"`
	LastChecked   time.Time `json:"lastChecked,omitzero"`
	LastChanged   time.Time `json:"lastChanged,omitzero"`
	NextCheck     time.Time `json:"nextCheck,omitzero"`
	LastError     string    `json:"lastError,omitempty" doc:"Absent when the feed is healthy."`
	Offline       string    `json:"offline,omitempty" doc:"Why the last poll failed, if this machine was offline or asleep. The feed is not blamed."`
	Retired       bool      `json:"retired,omitempty" doc:"The server said that the feed is gone for good."`
	SummariesOnly bool      `json:"summariesOnly,omitempty" doc:"The feed carries only summaries; LINK would fetch the full text."`
	PossibleGap   time.Time `json:"possibleGap,omitzero" doc:"When a poll last shared no entry with earlier ones, so that some may have been missed."`
	PushedUntil   time.Time `json:"pushedUntil,omitzero" doc:"The end of the current WebSub subscription."`
}

// What a FeedQuery can show.
const (
	ShowAll       = "all"
	ShowFailing   = "failing"
	ShowSummaries = "summaries"
	ShowQuiet     = "quiet"
	ShowWaiting   = "waiting"
)

// FeedQuery chooses a part of a list of feeds.
type FeedQuery struct {
	Text     string `query:"q" doc:"A part of the name, the address or the category."`
	Name     string `query:"name" doc:"A whole name."`
	Category string `query:"category" doc:"A category, with those below it."`
	Show     string `query:"show" default:"all" enum:"all,failing,summaries,quiet,waiting" doc:"all, failing, summaries (only), quiet (for 30 days) or waiting (for a first poll)."`
	Sort     string `query:"sort" default:"name" enum:"name,changed,articles" doc:"name, changed or articles."`
	Offset   int    `query:"offset" minimum:"0"`
	Limit    int    `query:"limit" default:"50" minimum:"0"`
}

// FeedPage answers a FeedQuery.
type FeedPage struct {
	Feeds      []FeedHealth   `json:"feeds"`
	Counts     map[string]int `json:"counts" doc:"How many feeds each value of show would give, if any."`
	Listed     int            `json:"listed" doc:"The feeds in the whole list."`
	Categories []string       `json:"categories" doc:"Those of the whole list."`
}

// PreviewRequest is the settings of a Feed that decide what its articles hold.
type PreviewRequest struct {
	URL                string `json:"rssUrl"`
	ContentLocation    string `json:"contentLocation,omitempty"`
	ContentDomSelector string `json:"contentDomSelector,omitempty"`
	ExternalLink       string `json:"externalLink,omitempty"`
}

// Preview is what a feed would yield if it were added.
type Preview struct {
	Title         string           `json:"title" doc:"The feed's own."`
	URL           string           `json:"rssUrl" doc:"The feed's address, also if a site's was given."`
	Entries       int              `json:"entries"`
	SummariesOnly bool             `json:"summariesOnly,omitempty"`
	Articles      []PreviewArticle `json:"articles" doc:"Those of the first three entries."`
}

// PreviewArticle is an article as it would be stored.
type PreviewArticle struct {
	Title      string    `json:"title"`
	Link       string    `json:"link"`
	Published  time.Time `json:"published"`
	Text       string    `json:"text" doc:"Its first 16 KiB."`
	Characters int       `json:"characters" doc:"In the whole text."`
	TextError  string    `json:"textError,omitempty" doc:"Why the text is the feed's own, and not what the settings ask for."`
}

// FeedRemoval names the feeds to stop following.
type FeedRemoval struct {
	Name  string   `json:"name,omitempty"`
	Names []string `json:"names,omitempty" doc:"Several, in place of name."`
	Purge bool     `json:"purge,omitempty" doc:"Erase their articles too."`
}

// FeedChange sets the same thing on many feeds.
type FeedChange struct {
	Names           []string `json:"names,omitempty" doc:"The feeds to change."`
	SummariesOnly   bool     `json:"summariesOnly,omitempty" doc:"Change every feed that carries only summaries."`
	ContentLocation *string  `json:"contentLocation,omitempty"`
	Category        *string  `json:"category,omitempty"`
	Language        *string  `json:"language,omitempty"`
	Interval        *string  `json:"interval,omitempty"`
}

// Changed counts the feeds that a FeedChange applied to.
type Changed struct {
	Changed int `json:"changed"`
}

// Refresh asks for a poll now.
type Refresh struct {
	Name  string   `json:"name,omitempty" doc:"One feed; without it or names, all."`
	Names []string `json:"names,omitempty" doc:"Several."`
}

// Refreshed is the outcome of a Refresh.
type Refreshed struct {
	Feeds       int `json:"feeds"`
	NewArticles int `json:"newArticles"`
	Failed      int `json:"failed"`
}

// Imported is the outcome of an import of feeds or of articles.
type Imported struct {
	Added   int      `json:"added"`
	Skipped int      `json:"skipped" doc:"Those already there, and the invalid ones."`
	Invalid int      `json:"invalid" doc:"Those that could not be read."`
	Reasons []string `json:"reasons,omitempty" doc:"Why things were skipped."`
}
