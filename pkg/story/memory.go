package story

import (
	"slices"
	"time"

	"github.com/newslett/newslett/pkg/article"
)

const (
	// Window is how far a copy's date can be from its story's, and how long an article is remembered at least.
	Window = 4 * 24 * time.Hour
	// Reach is how many articles are remembered at least.
	Reach = 1 << 16
	// maxTried bounds the work for a sentence that many articles open with.
	maxTried = 8
)

// Memory knows the latest articles. It is not safe for concurrent use, and its zero value is empty.
type Memory struct {
	// Articles are forgotten a generation at a time.
	young, old generation
}

type generation struct {
	latest   map[uint64]*known // by key
	articles []*known
	began    time.Time
}

type known struct {
	*Print
	earlier [len(Print{}.keys)]*known // the one before with each key
	id      article.ID
	// anchor is the first copy that whoever sees this one sees too. Ties lead there, so that chains stay short.
	anchor article.ID
	source article.SourceID
	date   time.Time // of the story's first copy, or a notice that is posted daily would be one story for ever
	public bool
	// Some feeds give every entry the same link or the same text, which then says nothing.
	stockLink, stockText bool
}

// Add takes in an article, and returns an earlier copy of its story, or zero.
// It prefers one that everybody can see, since only such a tie holds for everybody.
func (m *Memory) Add(a *article.Article, p *Print) (copyOf article.ID) {
	if m.young.latest == nil || len(m.young.articles) == Reach || a.Arrived.Sub(m.young.began) > Window {
		m.old, m.young = m.young, generation{latest: map[uint64]*known{}, began: a.Arrived}
	}
	k := &known{Print: p, id: a.ID, anchor: a.ID, source: a.Source, date: a.Date(), public: a.Public}
	var ties []tie
	for slot, key := range p.keys {
		if key == 0 {
			continue
		}
		k.earlier[slot] = m.young.latest[key]
		for _, other := range []*known{k.earlier[slot], m.old.latest[key]} {
			for tried := 0; other != nil && other != k && tried < maxTried; other, tried = other.before(key), tried+1 {
				if k.date.Sub(other.date).Abs() <= Window {
					ties = k.meet(ties, other, slot == linkKey)
				}
			}
		}
		m.young.latest[key] = k
	}
	m.young.articles = append(m.young.articles, k)

	var best *known
	for _, t := range ties { // only now is it known what is stock
		if t.holds(k) && (best == nil || t.to.isBetterThan(best)) {
			best = t.to
		}
	}
	if best == nil {
		return 0
	}
	k.date = best.date
	if !best.public && best.source != k.source { // the tie holds only for those who see that very copy
		return best.id
	}
	k.anchor = best.anchor
	return k.anchor
}

// Forget drops the articles after an id.
func (m *Memory) Forget(after article.ID) {
	for _, g := range []*generation{&m.young, &m.old} {
		for len(g.articles) > 0 && g.articles[len(g.articles)-1].id > after {
			k := g.articles[len(g.articles)-1]
			for slot, key := range slices.Backward(k.keys[:]) {
				g.latest[key] = k.earlier[slot]
			}
			g.articles = g.articles[:len(g.articles)-1]
		}
	}
}

func (k *known) before(key uint64) *known {
	for slot := range k.keys {
		if k.keys[slot] == key {
			return k.earlier[slot]
		}
	}
	return nil
}

// isBetterThan prefers the first public copy, and else the latest of any.
func (k *known) isBetterThan(other *known) bool {
	if k.public != other.public {
		return k.public
	}
	if k.public {
		return k.id < other.id
	}
	return k.id > other.id
}

// tie is a reason to take an article for a copy of another.
type tie struct {
	to             *known
	byLink, byText bool // neither, if text and headline both agree
}

func (t tie) holds(k *known) bool {
	return !(t.byLink && (k.stockLink || t.to.stockLink)) && !(t.byText && (k.stockText || t.to.stockText))
}

func (k *known) meet(ties []tie, other *known, sameLink bool) []tie {
	sameFeed := k.source == other.source
	if sameLink {
		if k.stockLink = k.stockLink || sameFeed || other.stockLink; sameFeed {
			other.stockLink = true
		}
		return append(ties, tie{to: other, byLink: true})
	}
	switch text := compare(k.Print, other.Print); {
	case text == different, text == titled && sameFeed: // a feed that repeats a short notice means it again
	case titlesAgree(k.Print, other.Print):
		return append(ties, tie{to: other})
	case text == same && sameFeed:
		k.stockText, other.stockText = true, true
	case text == same:
		k.stockText = k.stockText || other.stockText
		return append(ties, tie{to: other, byText: true})
	}
	return ties
}
