package list

import (
	"cmp"
	"context"

	"github.com/newslett/newslett/pkg/api"
)

// addition is a new feed that waits for its turn. A script that adds many at
// once has them stored together.
type addition struct {
	wish
	owner string
	err   error
}

// Add puts a new feed in an owner's list, and has it polled.
func (l *List) Add(ctx context.Context, owner string, feed api.Feed) error {
	feed.NewName = ""
	w, err := l.check(owner, feed)
	if err != nil || w.settings.URL == "" {
		return cmp.Or(err, errNoURL)
	}
	a := &addition{wish: w, owner: owner}
	if err := l.additions.Submit(ctx, a); err != nil {
		return err
	}
	return a.err
}

// Run stores additions until ctx ends.
func (l *List) Run(ctx context.Context) { l.additions.Run(ctx) }

func (l *List) addAll(ctx context.Context, all []*addition) error {
	byOwner := map[string][]*addition{}
	for _, a := range all {
		byOwner[a.owner] = append(byOwner[a.owner], a)
	}
	for owner, additions := range byOwner {
		var names, urls []string
		for _, a := range additions {
			names, urls = append(names, a.name), append(urls, a.settings.URL)
		}
		err := l.edit(ctx, owner, names, urls, func(d *draft) error {
			for _, a := range additions {
				if a.err = cmp.Or(d.checkFree(a.name), d.checkRoom()); a.err == nil {
					d.grant(a.wish)
				}
			}
			return nil
		})
		for _, a := range additions {
			a.err = cmp.Or(err, a.err)
		}
	}
	return nil
}
