package main

import (
	"cmp"
	"errors"
	"fmt"
	"html"
	"strings"
	"time"

	"github.com/newslett/newslett/e2e/harness"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/client"
	"github.com/newslett/newslett/pkg/wake"
)

// filledSite names what the pages are measured on.
type filledSite struct {
	member      *client.Client
	alert, chat string
}

// fillSite gives the operator 2,000 feeds with 200,000 articles of the last 90
// days, 20 alerts and 100 devices, and a member 50 friends with much to say.
func (l *lab) fillSite(s stack) (site filledSite, err error) {
	queries, err := l.queries(200)
	if err != nil {
		return site, err
	}
	var alerts []string
	for _, query := range queries[180:] {
		saved, err := s.AddAlert(l.ctx, api.Alert{Name: fmt.Sprintf("%.40s", query), Query: query, Backfill: true, To: []api.Destination{{Type: api.ToChannel, Channel: "matches"}}})
		if err != nil {
			return site, err
		}
		alerts = append(alerts, saved.ID)
	}
	if err := l.fillFeeds(s); err != nil {
		return site, err
	}
	most := -1
	for _, id := range alerts { // the busiest is the one to measure
		report, err := s.Report(l.ctx, id, "", "")
		if err != nil {
			return site, err
		}
		if report.Articles > most {
			most, site.alert = report.Articles, id
		}
	}
	for i := 0; i < 100 && err == nil; i++ {
		err = s.Notify(l.ctx, fmt.Sprint("device", i), "alerts")
	}
	if err == nil {
		site.member, site.chat, err = l.fillCommunity(s)
	}
	return site, cmp.Or(err, l.awaitQuiet(s))
}

func (l *lab) fillFeeds(s stack) error {
	const feeds, articlesEach, span = 2000, 100, 90 * 24 * time.Hour
	articles, err := l.articles(feeds * articlesEach)
	if err != nil {
		return err
	}
	items, now := make([][]harness.Item, feeds), time.Now()
	for i, a := range articles {
		link := fmt.Sprintf("https://paper%d.example/%d", i%feeds, i)
		items[i%feeds] = append(items[i%feeds], harness.Item{
			GUID: link, Link: link, Title: a.Title, Content: "<p>" + html.EscapeString(a.Text) + "</p>",
			Published: now.Add(-span / time.Duration(len(articles)) * time.Duration(len(articles)-i)),
		})
	}
	documents := make([]string, feeds)
	for i := range documents {
		documents[i] = harness.RSS(items[i]...)
	}
	var outlines strings.Builder
	for i, address := range l.spread(documents, func(int) bool { return false }) {
		fmt.Fprintf(&outlines, `<outline text="desk %d"><outline text="paper %d" xmlUrl="%s"/></outline>`, i%20, i, address)
	}
	if _, err := s.ImportOPML(l.ctx, strings.NewReader("<opml><body>"+outlines.String()+"</body></opml>"), ""); err != nil {
		return err
	}
	_, refreshErr := s.Refresh(l.ctx, "")
	stored, err := s.Search(l.ctx, "", 1, "")
	if err == nil && stored.Total < len(articles)*99/100 { // a few are the same article twice
		err = fmt.Errorf("only %d of %d articles were stored", stored.Total, len(articles))
	}
	return errors.Join(refreshErr, err)
}

func (l *lab) fillCommunity(s stack) (first *client.Client, chat string, err error) {
	const friends = 50
	keep := func(_ any, failure error) { err = cmp.Or(err, failure) }
	words := strings.Repeat("Worth a second look before the evening edition. ", 3)
	var last *client.Client
	for i := 0; i <= friends && err == nil; i++ {
		name := fmt.Sprint("member", i)
		session, signUpErr := s.SignUp(l.ctx, api.SignUp{UserName: name, Password: "benchmark", FullName: fmt.Sprint("Member ", i),
			Email: name + "@news.example", Affiliation: "Desk", Interests: []string{"world", "science"}})
		last, err = &client.Client{Server: s.Server, Token: session.Token}, signUpErr
		if first = cmp.Or(first, last); i == 0 {
			continue
		}
		keep(last.Befriend(l.ctx, "member0"))
		keep(first.Befriend(l.ctx, name))
		keep(nil, first.Like(l.ctx, uint32(1000*i)))
		keep(nil, last.Like(l.ctx, uint32(1000*i+1)))
		post, postErr := last.AddPost(l.ctx, "member0", api.NewPost{Text: words, ArticleID: uint32(1000 * i)})
		keep(nil, postErr)
		for range 3 {
			keep(first.AddComment(l.ctx, post.ID, words))
		}
	}
	invitation, inviteErr := first.InviteToChat(l.ctx, api.ChatInvite{UserName: fmt.Sprint("member", friends)})
	opened, acceptErr := last.AcceptChat(l.ctx, invitation.ID)
	for range 200 {
		keep(last.SendChatMessage(l.ctx, opened.ID, words))
	}
	return first, opened.ID, cmp.Or(inviteErr, acceptErr, err)
}

// awaitQuiet waits out the sealing, alerts and recommendations that the filling set off.
func (l *lab) awaitQuiet(s stack) error {
	for range 150 {
		before, beforeErr := s.cpuSeconds()
		wake.Sleep(l.ctx, 2*time.Second)
		after, afterErr := s.cpuSeconds()
		if err := errors.Join(beforeErr, afterErr, l.ctx.Err()); err != nil || after-before < 0.2 {
			return err
		}
	}
	return errors.New("the services were still busy after five minutes")
}
