package faults

import (
	"cmp"
	"context"
	"io"
	"slices"

	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/client"
)

// Each of these reads all that is stored of a flow, in order of id.

func searchAll(ctx context.Context, c *client.Client, query string) (found []entry) {
	for cursor := new(string); cursor != nil; {
		page := must(c.Search(ctx, query, 1000, *cursor))
		for _, a := range page.Articles {
			found = append(found, articleEntry(a))
		}
		cursor = page.Next
	}
	return byID(found)
}

func (tr *traffic) inbox(alert string) (found []entry) {
	for since := new(uint32); since != nil; {
		page := must(tr.operator.Inbox(tr.t.Context(), alert, *since, 1000))
		for _, a := range page.Articles {
			found = append(found, articleEntry(a))
		}
		since = page.Next
	}
	return found
}

func replay(ctx context.Context, c *client.Client, last string) (found []entry) {
	_ = c.Subscribe(ctx, channel, after(0), func(m api.Message, _ []byte) error { // what a failure leaves out counts as lost
		if found = append(found, jobEntry(m)); m.Text() == last {
			return io.EOF
		}
		return nil
	})
	return found
}

func (tr *traffic) history(ctx context.Context, c *client.Client) (found []entry) {
	for cursor := new(string); cursor != nil; {
		page := must(c.ChatMessages(ctx, tr.chatID, 500, *cursor))
		for _, m := range page.Messages {
			found = append(found, chatEntry(m))
		}
		cursor = page.Next
	}
	return byID(found)
}

func byID(entries []entry) []entry {
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(a.id, b.id) })
	return entries
}
