package archive

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/newslett/newslett/pkg/auth"
	"github.com/newslett/newslett/pkg/follow"
	"github.com/newslett/newslett/pkg/index"
)

// catalog turns the follows into each owner's view of the index.
type catalog struct {
	follows   *follow.Store
	version   atomic.Int64
	advancing sync.Mutex

	mu      sync.Mutex
	byOwner map[string]map[bson.ObjectID]*follow.Follow
	views   map[string]*index.View // made when first needed
}

func newCatalog(follows *follow.Store) *catalog {
	return &catalog{follows: follows, byOwner: map[string]map[bson.ObjectID]*follow.Follow{}, views: map[string]*index.View{}}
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
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, f := range changed {
		if c.byOwner[f.Owner] == nil {
			c.byOwner[f.Owner] = map[bson.ObjectID]*follow.Follow{}
		}
		if c.byOwner[f.Owner][f.ID] = f; f.State == follow.Dropped {
			delete(c.byOwner[f.Owner], f.ID)
		}
		if delete(c.views, f.Owner); f.Owner == auth.Operator {
			clear(c.views)
		}
	}
	c.version.Store(max(version, c.version.Load()))
	return nil
}

// view returns the operator's sources and the owner's own.
func (c *catalog) view(owner string) *index.View {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.byOwner[owner]) == 0 {
		owner = auth.Operator
	}
	if c.views[owner] == nil {
		var labels []*index.Labels
		// The name that is shown is the last one added: active before removed, own before the operator's.
		for _, state := range []follow.State{follow.Removed, follow.Active} {
			for _, whose := range slices.Compact([]string{auth.Operator, owner}) {
				for _, f := range c.byOwner[whose] {
					if f.State == state {
						labels = label(labels, f)
					}
				}
			}
		}
		c.views[owner] = index.NewView(labels)
	}
	return c.views[owner]
}

func label(labels []*index.Labels, f *follow.Follow) []*index.Labels {
	if labels = append(labels, make([]*index.Labels, max(0, int(f.Source)+1-len(labels)))...); labels[f.Source] == nil {
		labels[f.Source] = &index.Labels{}
	}
	l := labels[f.Source]
	l.Add(f.Name, f.Categories()...)
	if l.Name, l.Ended = f.Name, f.State == follow.Removed; l.Ended {
		l.Last = max(l.Last, f.Through)
	}
	return labels
}
