// Package catalog turns the follows into what each owner may see.
package catalog

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/auth"
	"github.com/newslett/newslett/pkg/follow"
	"github.com/newslett/newslett/pkg/index"
)

// Catalog is this process's copy of the follows.
type Catalog struct {
	follows   *follow.Store
	version   atomic.Int64
	advancing sync.Mutex

	mu      sync.Mutex
	byOwner map[string]map[bson.ObjectID]*follow.Follow
	views   map[string]*index.View // made when first needed
}

// New returns a catalog that has read nothing yet.
func New(follows *follow.Store) *Catalog {
	return &Catalog{follows: follows, byOwner: map[string]map[bson.ObjectID]*follow.Follow{}, views: map[string]*index.View{}}
}

// Advance reads the changes up to a value of the counter follow.Version.
func (c *Catalog) Advance(ctx context.Context, version int64) error {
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

// View returns the operator's sources and the owner's own.
func (c *Catalog) View(owner string) *index.View {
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

// Categories returns those that each source is filed under: by the operator, or
// if the operator does not follow it, by the members who do.
func (c *Catalog) Categories() map[article.SourceID][]string {
	c.mu.Lock()
	defer c.mu.Unlock()
	operators, members := map[article.SourceID][]string{}, map[article.SourceID][]string{}
	for owner, follows := range c.byOwner {
		filed := members
		if owner == auth.Operator {
			filed = operators
		}
		for _, f := range follows {
			filed[f.Source] = append(filed[f.Source], f.Categories()...)
		}
	}
	maps.Copy(members, operators)
	return members
}
