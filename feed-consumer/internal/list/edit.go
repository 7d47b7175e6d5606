package list

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/newslett/newslett/feed-consumer/internal/source"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/auth"
	"github.com/newslett/newslett/pkg/follow"
	"github.com/newslett/newslett/pkg/problem"
)

// Update replaces the settings of feeds, found by their names: all or none.
func (l *List) Update(ctx context.Context, owner string, feeds ...api.Feed) error {
	wishes, names, urls := make([]wish, len(feeds)), []string{}, make([]string, len(feeds))
	for i, feed := range feeds {
		w, err := l.check(owner, feed)
		if err != nil {
			return err
		}
		wishes[i], names, urls[i] = w, append(names, w.name, w.oldName), w.settings.URL
	}
	return l.edit(ctx, owner, names, urls, func(d *draft) error {
		for _, w := range wishes {
			if current := d.active(w.oldName); current == nil {
				return errNoFeed(w.oldName)
			} else if err := d.checkFree(w.name); err != nil && w.name != w.oldName {
				return err
			} else if w.settings.URL == "" && current.to.Settings.URL != "" {
				return errNoURL
			} else if w.settings.URL != "" && current.to.Settings.URL == "" {
				return problem.Invalid.Errorf("%q is an import, and cannot be given an rssUrl; add the feed under another name", w.oldName)
			}
			d.grant(w)
		}
		return nil
	})
}

// Change sets some settings on many feeds, and returns how many it chose.
func (l *List) Change(ctx context.Context, owner string, change api.FeedChange) (int, error) {
	if len(change.Names) == 0 && !change.SummariesOnly {
		return 0, problem.Invalid.Errorf("choose the feeds, with names or with summariesOnly")
	}
	all, err := l.Feeds(ctx, owner)
	if err != nil {
		return 0, err
	}
	named := map[string]bool{}
	for _, name := range change.Names {
		named[name] = true
	}
	var chosen []api.Feed
	for _, f := range all {
		if !named[f.Name] && !(change.SummariesOnly && f.SummariesOnly) {
			continue
		}
		delete(named, f.Name)
		for field, value := range map[*string]*string{
			&f.ContentLocation: change.ContentLocation, &f.Category: change.Category, &f.Language: change.Language, &f.Interval: change.Interval,
		} {
			if value != nil {
				*field = *value
			}
		}
		chosen = append(chosen, f.Feed)
	}
	for name := range named {
		return 0, errNoFeed(name)
	}
	if len(chosen) == 0 {
		return 0, nil
	}
	return len(chosen), l.Update(ctx, owner, chosen...)
}

// Remove takes a feed out of the list. With purge its articles go too, even if
// it was removed before; they are erased unless somebody else follows the source.
func (l *List) Remove(ctx context.Context, owner, name string, purge bool) error {
	return l.RemoveAll(ctx, owner, []string{strings.TrimSpace(name)}, purge)
}

// RemoveAll is Remove for several feeds: all or none.
func (l *List) RemoveAll(ctx context.Context, owner string, names []string, purge bool) error {
	var purged []source.ID
	err := l.edit(ctx, owner, names, nil, func(d *draft) error {
		purged = nil
		for _, name := range names {
			switch current := d.active(name); {
			case current == nil && (!purge || len(d.byName[name]) == 0):
				return errNoFeed(name)
			case purge:
				purged = append(purged, d.drop(name)...)
			default:
				d.set(current, follow.Removed)
			}
		}
		return nil
	})
	if err != nil || len(purged) == 0 {
		return err
	}
	defer l.hooks.Erase() // which also finishes what fails here
	var erasing errgroup.Group
	erasing.SetLimit(16) // their writes then share the waits for the disk
	for _, id := range purged {
		erasing.Go(func() error { return cmp.Or(l.documents.Drop(ctx, id), l.articles.Erase(ctx, id)) })
	}
	return erasing.Wait()
}

// drop hides whatever the owner has had under a name, and returns the sources that nobody is left to see.
func (d *draft) drop(name string) (purged []source.ID) {
	for _, t := range d.byName[name] {
		d.set(t, follow.Dropped)
		if !slices.ContainsFunc(t.to.ties, func(other *tie) bool { return other.State != follow.Dropped }) {
			t.to.purged, purged = true, append(purged, t.to.ID)
		}
	}
	return purged
}

// Erase purges all of an owner's feeds.
func (l *List) Erase(ctx context.Context, owner string) error {
	follows, err := l.follows.All(ctx, owner)
	for _, f := range follows {
		// Two can have one name, and go together.
		err := l.Remove(ctx, owner, f.Name, true)
		if _, gone := errors.AsType[*problem.Error](err); err != nil && !gone {
			return err
		}
	}
	return err
}

// ImportSource returns the source that articles imported under a name go to:
// that of the feed with the name, or else a new one that is never polled.
func (l *List) ImportSource(ctx context.Context, owner, name, language string) (*source.Source, error) {
	w, err := l.check(owner, api.Feed{Name: name, Language: language})
	if err != nil {
		return nil, err
	}
	var target *tie
	err = l.edit(ctx, owner, []string{w.name}, nil, func(d *draft) error {
		if target = d.active(w.name); target != nil {
			if owner != auth.Operator && target.to.Settings.URL != "" { // others may share its source
				return problem.Conflict.Errorf("%q is a feed that is polled; import under another name", w.name)
			}
			return nil
		}
		if err := d.checkRoom(); err != nil {
			return err
		}
		removed := slices.IndexFunc(d.byName[w.name], func(t *tie) bool { return t.to.Settings.URL == "" })
		if removed < 0 {
			target = d.grant(w)
		} else {
			target = d.byName[w.name][removed]
			d.set(target, follow.Active)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return target.to.Source, nil
}
