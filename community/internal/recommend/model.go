package recommend

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/newslett/newslett/community/internal/likes"
	"github.com/newslett/newslett/community/internal/people"
	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/articlelog"
	"github.com/newslett/newslett/pkg/catalog"
	"github.com/newslett/newslett/pkg/follow"
	"github.com/newslett/newslett/pkg/keep"
	"github.com/newslett/newslett/pkg/store"
)

// model is this process's copy of all that the graph is made of. It reads nothing until a run needs it.
type model struct {
	store    *store.Store
	people   *people.People
	likes    *likes.Likes
	catalog  *catalog.Catalog
	settings Settings

	noting sync.Mutex
	stale  map[string]bool // nil means everybody

	mu       sync.Mutex
	tastes   map[string]taste
	articles map[article.ID]*outline        // nil for one that is gone
	latest   [articlelog.Kinds][]article.ID // the last to arrive first
	loaded   time.Time
	graph    *graph
}

type taste struct {
	likes              []article.ID
	friends, interests []string
}

func (t taste) equal(other taste) bool {
	return slices.Equal(t.likes, other.likes) && slices.Equal(t.friends, other.friends) && slices.Equal(t.interests, other.interests)
}

type outline struct {
	id, copyOf article.ID
	source     article.SourceID
	date       time.Time
	categories []string
}

const (
	// reloadAfter is how long the copy may hold what was deleted, which no change stream reports.
	reloadAfter = time.Hour
	// rebuildAfter is how long the articles' ages are taken as they were.
	rebuildAfter = 10 * time.Minute
	// Bounds on the size of one query, and on the edges that one article can bring.
	readBatch, maxCategories = 5000, 16
)

// follow notes whose profile or likes have changed, until ctx ends.
func (m *model) follow(ctx context.Context) {
	m.store.Follow(ctx, store.Follower{Collections: []string{people.Collection, keep.Likes}, Patient: true, CatchUp: func(_ context.Context, changed []bson.RawValue) error {
		m.noting.Lock()
		defer m.noting.Unlock()
		if changed == nil || m.stale == nil {
			m.stale = nil
			return nil
		}
		for _, id := range changed {
			m.stale[id.StringValue()] = true
		}
		return nil
	}})
}

// takeStale returns whom to read again, or nil for everybody.
func (m *model) takeStale(also []string) (owners []string) {
	m.noting.Lock()
	defer m.noting.Unlock()
	if m.stale != nil && time.Since(m.loaded) < reloadAfter {
		for _, owner := range also {
			m.stale[owner] = true
		}
		owners = slices.AppendSeq([]string{}, maps.Keys(m.stale))
	}
	m.stale = map[string]bool{}
	return owners
}

// current returns a graph with every article, and with the named members as they
// are now. It can lag behind the others by as long as the change stream does.
func (m *model) current(ctx context.Context, changed []string) (_ *graph, err error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute) // a caller who leaves must not spoil the copy
	defer cancel()
	m.mu.Lock()
	defer m.mu.Unlock()
	defer func() {
		if err != nil {
			m.loaded = time.Time{}
		}
	}()
	m.store.Hurry() // there is now a copy to keep current
	stale := m.takeStale(changed)
	if stale == nil {
		m.tastes, m.articles, m.latest = map[string]taste{}, map[article.ID]*outline{}, [articlelog.Kinds][]article.ID{}
		m.loaded, m.graph = time.Now(), nil
	}
	differs, err := m.readTastes(ctx, stale)
	if err != nil {
		return nil, err
	}
	counters, err := m.store.Counters(ctx)
	if err != nil {
		return nil, err
	}
	if g := m.graph; g != nil && !differs && g.news == newsOf(counters) && time.Since(g.built) < rebuildAfter {
		return g, nil
	}
	if err := cmp.Or(m.catalog.Advance(ctx, counters[follow.Version]), m.readArticles(ctx, article.ID(counters[articlelog.Horizon]))); err != nil {
		return nil, err
	}
	m.graph = build(m.tastes, m.articles, m.catalog.Categories(), time.Now())
	m.graph.news = newsOf(counters)
	return m.graph, nil
}

func (m *model) readTastes(ctx context.Context, owners []string) (differs bool, err error) {
	if owners != nil && len(owners) == 0 {
		return false, nil
	}
	read := map[string]taste{}
	err = m.people.Each(ctx, owners, func(member *people.Member) error {
		read[member.Owner] = taste{friends: member.Friends, interests: member.InterestKeys()}
		return nil
	})
	err = cmp.Or(err, m.likes.Each(ctx, owners, func(list *likes.List) error {
		if t, exists := read[list.Owner]; exists {
			t.likes = list.Articles
			read[list.Owner] = t
		}
		return nil
	}))
	for _, owner := range owners {
		differs = differs || !read[owner].equal(m.tastes[owner])
		delete(m.tastes, owner)
	}
	maps.Copy(m.tastes, read)
	return differs, err
}

// readArticles brings the copy to the latest articles and all that are liked. Each
// kind has its own room, so that a member's import pushes out nobody's news. Up
// to the horizon of expiry, the log has mostly stubs, which could never be shown.
func (m *model) readArticles(ctx context.Context, horizon article.ID) error {
	log := articlelog.New(m.store)
	note := func(a *article.Article) {
		m.articles[a.ID] = &outline{a.ID, a.CopyOf, a.Source, a.Date(), keysOf(a.Categories)}
	}
	for kind := range articlelog.Kinds {
		held := slices.DeleteFunc(m.latest[kind], func(id article.ID) bool { return id <= horizon })
		after := horizon
		if len(held) > 0 {
			after = held[0]
		}
		var arrived []article.ID
		err := log.LatestOutlines(ctx, kind, after, m.settings.RecommendArticles, func(a *article.Article) {
			arrived = append(arrived, a.ID)
			note(a)
		})
		if err != nil {
			return err
		}
		m.latest[kind] = append(arrived, held[:min(len(held), m.settings.RecommendArticles-len(arrived))]...)
	}

	wanted := make(map[article.ID]*outline, len(m.articles))
	var unread []article.ID
	want := func(id article.ID) {
		if _, done := wanted[id]; !done {
			known, read := m.articles[id]
			if wanted[id] = known; !read {
				unread = append(unread, id)
			}
		}
	}
	for _, id := range slices.Concat(m.latest[:]...) {
		want(id)
	}
	for _, t := range m.tastes {
		for _, id := range t.likes {
			want(id)
		}
	}
	m.articles = wanted
	for ids := range slices.Chunk(unread, readBatch) {
		if err := log.Outlines(ctx, ids, note); err != nil {
			return err
		}
	}
	return nil
}

func keysOf(categories []string) (keys []string) {
	for _, category := range categories {
		if key := people.CategoryKey(category); key != "" && len(keys) < maxCategories && !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	return keys
}
