package archive

import (
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/follow"
	"github.com/newslett/newslett/pkg/index"
)

// catalog turns the follows into a view of the index.
type catalog struct {
	follows *follow.Store
	view    atomic.Pointer[index.View]
	version atomic.Int64

	advancing sync.Mutex
	bySource  map[article.SourceID][]*follow.Follow
	labels    []*index.Labels
}

func newCatalog(follows *follow.Store) *catalog {
	c := &catalog{follows: follows, bySource: map[article.SourceID][]*follow.Follow{}}
	c.view.Store(index.NewView(nil))
	return c
}

func (c *catalog) advance(ctx context.Context, version int64) error {
	if c.version.Load() >= version {
		return nil
	}
	c.advancing.Lock()
	defer c.advancing.Unlock()
	changed, err := c.follows.ChangedSince(ctx, c.version.Load())
	if err != nil {
		return err
	}
	c.labels = slices.Clone(c.labels) // searches still use the old view
	for _, f := range changed {
		others := slices.DeleteFunc(c.bySource[f.Source], func(old *follow.Follow) bool { return old.ID == f.ID })
		if f.State != follow.Dropped {
			others = append(others, f)
		}
		c.bySource[f.Source] = others
		c.labels = append(c.labels, make([]*index.Labels, max(0, int(f.Source)+1-len(c.labels)))...)
		c.labels[f.Source] = labelsOf(others)
	}
	c.view.Store(index.NewView(c.labels))
	c.version.Store(max(version, c.version.Load()))
	return nil
}

func labelsOf(follows []*follow.Follow) *index.Labels {
	if len(follows) == 0 {
		return nil
	}
	labels := &index.Labels{Name: follows[0].Name}
	for _, f := range slices.Backward(follows) {
		if f.State == follow.Active {
			labels.Name = f.Name
		}
		// A feed in News/Europe is in that category, and in News, and in Europe.
		labels.Add(f.Name, append(strings.Split(f.Category, "/"), f.Category)...)
	}
	return labels
}
