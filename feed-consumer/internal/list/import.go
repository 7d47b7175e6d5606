package list

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/newslett/newslett/pkg/api"
)

// Import adds the feeds that the list lacks. A name that is taken gets a
// number, and a feed that has no content location gets the one given.
func (l *List) Import(ctx context.Context, owner string, feeds []api.Feed, contentLocation string) (api.Imported, error) {
	var result api.Imported
	if _, err := l.check(owner, api.Feed{Name: "any", ContentLocation: contentLocation}); err != nil {
		return result, err
	}
	follows, err := l.follows.List(ctx, owner)
	if err != nil {
		return result, err
	}
	taken := make(map[string]int, len(follows))
	for _, f := range follows {
		taken[f.Name] = 1
	}
	for chunk := range slices.Chunk(feeds, editSize) {
		var wishes []wish
		var names, urls []string
		for _, feed := range chunk {
			feed.Name, feed.Category = shorten(feed.Name), shorten(feed.Category)
			feed.ContentLocation = cmp.Or(feed.ContentLocation, contentLocation)
			w, err := l.check(owner, feed)
			if err != nil || w.settings.URL == "" {
				result.Invalid++
				result.Reasons = append(result.Reasons, fmt.Sprintf("%s: %v", feed.Name, cmp.Or(err, errNoURL)))
				continue
			}
			wishes, names, urls = append(wishes, w), append(names, w.name), append(urls, w.settings.URL)
		}
		var reasons []string
		var used map[string]int
		err := l.edit(ctx, owner, names, urls, func(d *draft) error {
			reasons, used = nil, map[string]int{}
			for _, w := range wishes {
				if existing := d.activeAt(w.settings.URL); existing != nil {
					reasons = append(reasons, fmt.Sprintf("%s: already in the list as %q", w.name, existing.Name))
					continue
				}
				if err := d.checkRoom(); err != nil {
					reasons = append(reasons, fmt.Sprintf("%s: %v", w.name, err))
					continue
				}
				base, n := w.name, max(1, taken[w.name], used[w.name])
				for taken[w.name] > 0 || d.active(w.name) != nil {
					n++
					w.name = fmt.Sprintf("%s (%d)", base, n)
				}
				used[w.name], used[base], w.oldName = 1, n, w.name
				d.grant(w)
			}
			return nil
		})
		if err != nil {
			return result, err
		}
		for name, n := range used {
			taken[name] = max(taken[name], n)
		}
		result.Added, result.Reasons = result.Added+len(wishes)-len(reasons), append(result.Reasons, reasons...)
	}
	result.Skipped = len(feeds) - result.Added
	return result, nil
}

// shorten cuts a title from another reader to a name, with room for a number.
func shorten(title string) string {
	runes := []rune(strings.Join(strings.Fields(title), " "))
	return string(runes[:min(len(runes), maxName-10)])
}
