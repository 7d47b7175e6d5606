package store

import (
	"math"
	"math/rand/v2"
	"slices"
	"time"
)

// Restore records that the store was filled from a backup. Clients may hold ids
// that were issued after the backup was taken, so the restored store leaves a
// gap in its ids: no such cursor can then be mistaken for a new one.
type Restore struct {
	At time.Time `bson:"at"`
	// The ids of articles after Last, and up to Through, are never issued.
	Last    uint32 `bson:"last"`
	Through uint32 `bson:"through"`
}

// NewRestore chooses the gap after the last article of a backup. The first is
// over 67 million ids, and they shrink with what is left, so ids never run out.
// It is random so that two restores of one backup go separate ways too.
func NewRestore(last uint32, at time.Time) Restore {
	least := (math.MaxUint32-last)/64 + 1
	return Restore{At: at, Last: last, Through: last + least + rand.N(least)}
}

// lastMessage is above the id of any message from before the restore, since no
// channel stores a message in every microsecond.
func (r Restore) lastMessage() int64 { return r.At.UnixMilli() * 1000 }

// Restores holds all that a store has been through, oldest first.
type Restores []Restore

// Place returns an article's position in the log, which unlike its id counts no
// gaps. For an id in a gap, it is that of the article before.
func (rs Restores) Place(id uint32) uint32 {
	place := id
	for _, r := range rs {
		if id > r.Last {
			place -= min(id, r.Through) - r.Last
		}
	}
	return place
}

// ID is the reverse of Place.
func (rs Restores) ID(place uint32) uint32 {
	for _, r := range rs {
		if place > r.Last {
			place += r.Through - r.Last
		}
	}
	return place
}

// Cursor returns the highest id that has a place: the end of the gap, if one follows.
func (rs Restores) Cursor(place uint32) uint32 { return rs.ID(place+1) - 1 }

// Lost returns the restore that lost an article id, if one did.
func (rs Restores) Lost(id uint32) (Restore, bool) {
	for _, r := range rs {
		if r.Last < id && id < r.Through {
			return r, true
		}
	}
	return Restore{}, false
}

// MessageFloor returns the id after which every channel numbers its new messages.
func (rs Restores) MessageFloor() int64 {
	if len(rs) == 0 {
		return 0
	}
	return rs[len(rs)-1].lastMessage()
}

// IsMessageFloor reports whether a gap that ends at a message id was left by a restore.
func (rs Restores) IsMessageFloor(id int64) bool {
	return slices.ContainsFunc(rs, func(r Restore) bool { return r.lastMessage() == id })
}
