// Package catalog turns the follows into what each owner may see.
package catalog

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"go.mongodb.org/mongo-driver/v2/bson"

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
		follows := slices.Collect(maps.Values(c.byOwner[auth.Operator]))
		if owner != auth.Operator {
			follows = slices.AppendSeq(follows, maps.Values(c.byOwner[owner]))
		}
		c.views[owner] = index.ViewOf(owner, follows)
	}
	return c.views[owner]
}
