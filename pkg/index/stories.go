package index

import "github.com/newslett/newslett/pkg/article"

// story returns the first copy of an article's story. Only articles in view tie
// others together, so nobody's feed can fold away what somebody else sees.
func (c *columns) story(id article.ID, view *View) article.ID {
	for earlier := c.copyOf[id]; earlier != 0 && view.Labels(c.sources[earlier], c.restores.ID(earlier)) != nil; earlier = c.copyOf[id] {
		id = earlier
	}
	return id
}

func (c *columns) storyByID(id article.ID, view *View) article.ID {
	return c.restores.ID(c.story(c.restores.Place(id), view))
}

// Story returns the id that all copies of an article's story share, for one viewer.
func (ix *Index) Story(id article.ID, view *View) article.ID {
	ix.mu.RLock()
	defer ix.mu.RUnlock()
	return ix.columns.storyByID(id, view)
}

// Sees reports whether an article is in view.
func (ix *Index) Sees(id article.ID, view *View) bool {
	ix.mu.RLock()
	defer ix.mu.RUnlock()
	place := ix.columns.restores.Place(id)
	return place <= ix.columns.head() && view.articles(&ix.columns).has(place)
}

// Story is Index.Story for a hit.
func (h *Hits) Story(id article.ID, view *View) article.ID { return h.columns.storyByID(id, view) }

// Collapse keeps only the first hit of each story, and returns the others under its id.
func (h *Hits) Collapse(view *View) (copies map[article.ID][]article.ID) {
	copies = map[article.ID][]article.ID{}
	firstHit := map[article.ID]article.ID{} // of the stories whose first copy is no hit
	for id := range h.ids.all {
		if h.columns.copyOf[id] == 0 {
			continue
		}
		first := h.columns.story(id, view)
		if !h.ids.has(first) {
			if firstHit[first] == 0 {
				firstHit[first] = id
			}
			first = firstHit[first]
		}
		if first != id {
			copies[h.hit(first).ID] = append(copies[h.hit(first).ID], h.hit(id).ID)
			h.ids.remove(id)
		}
	}
	return copies
}
