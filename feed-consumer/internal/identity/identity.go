// Package identity decides whether an entry is an article that is already stored.
//
// The rule: an equal GUID or link scores 2; an equal title, text or date scores
// 1; each of the five that differs costs 1. Two entries of a feed are the same
// article if they score at least 2, and more than they cost, or if GUID and text
// are both equal. A value that two entries of one document share is never
// equal to anything, since it tells nothing apart.
package identity

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"strconv"

	"github.com/newslett/newslett/feed-consumer/internal/feed"
	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/articlelog"
)

const (
	guid = iota
	link
	title
	text
	date
	parts
)

var scores = [parts]int{guid: 2, link: 2, title: 1, text: 1, date: 1}

// Print is the fingerprint of an entry.
type Print struct {
	// Hashes is zero where the entry lacks the part. The layout is stored.
	Hashes [parts]uint64
	Shared [parts]bool
}

// Of returns an entry's print, with nothing yet marked as shared.
func Of(e *feed.Entry) Print {
	values := [parts]string{guid: article.Address(e.GUID), link: article.Address(e.Link), title: e.Title, text: e.Text}
	if !e.Published.IsZero() {
		values[date] = strconv.FormatInt(e.Published.Unix(), 10)
	}
	var p Print
	for part, value := range values {
		if value != "" {
			p.Hashes[part] = hash([]byte(value))
		}
	}
	return p
}

// Key is what Exact returns.
type Key [parts]uint64

// Exact is equal for entries that agree in everything. Where there is a GUID,
// the date is left out: some feeds stamp every entry with the time of the request.
func (p Print) Exact() Key {
	if p.Hashes[guid] != 0 {
		p.Hashes[date] = 0
	}
	return p.Hashes
}

// MarkShared notes the values that occur twice among one document's distinct entries.
func MarkShared(prints []Print) {
	for part := range parts {
		counts := make(map[uint64]int, len(prints))
		for _, p := range prints {
			counts[p.Hashes[part]]++
		}
		for i, p := range prints {
			prints[i].Shared[part] = counts[p.Hashes[part]] > 1
		}
	}
}

// Same applies the rule.
func Same(a, b Print) bool {
	var score, cost int
	var agree [parts]bool
	for part := range parts {
		switch {
		case a.Hashes[part] == 0 || b.Hashes[part] == 0:
		case a.Hashes[part] != b.Hashes[part]:
			cost++
		case !a.Shared[part] && !b.Shared[part]:
			score, agree[part] = score+scores[part], true
		}
	}
	return score >= 2 && score > cost || agree[guid] && agree[text] || a.Exact() == b.Exact()
}

// Keys returns the values under which the article is looked up. The first is
// that of Exact; two entries that are the Same share at least one.
func (p Print) Keys(source article.SourceID) []int64 {
	key := func(hashes ...uint64) int64 {
		b := binary.LittleEndian.AppendUint32(make([]byte, 0, 4+8*parts), source)
		for _, h := range hashes {
			b = binary.LittleEndian.AppendUint64(b, h)
		}
		return int64(hash(b))
	}
	exact := p.Exact()
	keys := []int64{key(exact[:]...)}
	for part := range date {
		// With a GUID or link on both sides, a title can decide only together with the text.
		needless := part == title && (p.Hashes[guid] != 0 || p.Hashes[link] != 0) && p.Hashes[text] != 0
		if k := key(p.Hashes[part]); p.Hashes[part] != 0 && !p.Shared[part] && !needless && !slices.Contains(keys, k) {
			keys = append(keys, k)
		}
	}
	return keys
}

// Identity returns the print as the log stores it.
func (p Print) Identity(keys []int64) articlelog.Identity {
	marks := make([]byte, 0, 9*parts)
	for part, h := range p.Hashes {
		if marks = append(binary.LittleEndian.AppendUint64(marks, h), 0); p.Shared[part] {
			marks[len(marks)-1] = 1
		}
	}
	return articlelog.Identity{Keys: keys, Marks: marks}
}

// Read is the reverse of Identity.
func Read(stored articlelog.Identity) (p Print) {
	for part := range min(parts, len(stored.Marks)/9) {
		p.Hashes[part], p.Shared[part] = binary.LittleEndian.Uint64(stored.Marks[9*part:]), stored.Marks[9*part+8] == 1
	}
	return p
}

func hash(b []byte) uint64 {
	sum := sha256.Sum256(b)
	return binary.LittleEndian.Uint64(sum[:]) | 1
}
