package auth

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/newslett/newslett/pkg/problem"
	"github.com/newslett/newslett/pkg/store"
	"github.com/newslett/newslett/pkg/wake"
)

// Streams ends this process's long-lived connections when their credentials end.
type Streams struct {
	credentials  *Credentials
	maxPerMember int

	mu      sync.Mutex
	open    map[string]map[*stream]struct{} // by credential
	byOwner map[string]int
}

type stream struct {
	epoch int
	end   context.CancelFunc
}

// NewStreams returns a register that does its work once it runs.
func NewStreams(credentials *Credentials, maxPerMember int) *Streams {
	return &Streams{credentials: credentials, maxPerMember: maxPerMember, open: map[string]map[*stream]struct{}{}, byOwner: map[string]int{}}
}

// Hold returns a context that ends with the caller's credential. Call release when done.
func (s *Streams) Hold(ctx context.Context, caller Caller) (_ context.Context, release func(), err error) {
	if caller.credential == nil {
		return ctx, func() {}, nil
	}
	s.credentials.store.Hurry() // the connection must end promptly, and is waiting for news
	ctx, cancel := context.WithCancel(ctx)
	hash, held := caller.credential.Hash, &stream{caller.credential.Epoch, cancel}
	s.mu.Lock()
	if s.open[hash] == nil {
		s.open[hash] = map[*stream]struct{}{}
	}
	s.open[hash][held] = struct{}{}
	s.byOwner[caller.Owner]++
	if caller.IsMember() && s.byOwner[caller.Owner] > s.maxPerMember {
		err = problem.TooMany.Errorf("you have reached the limit of %d open streams and uploads (max-member-streams)", s.maxPerMember)
	}
	s.mu.Unlock()
	release = func() {
		cancel()
		s.mu.Lock()
		defer s.mu.Unlock()
		if delete(s.open[hash], held); len(s.open[hash]) == 0 {
			delete(s.open, hash)
		}
		s.byOwner[caller.Owner]--
	}
	if err == nil { // it may have ended between its check and now
		err = s.review(ctx, []string{hash})
	}
	if err != nil {
		release()
	}
	return ctx, release, err
}

// Run watches the credentials until ctx ends.
func (s *Streams) Run(ctx context.Context) {
	var expiring sync.WaitGroup
	defer expiring.Wait()
	expiring.Go(func() { // time passing is no change for the stream to report
		for wake.Sleep(ctx, min(s.credentials.idle/4, time.Minute)) {
			_ = s.catchUp(ctx, nil) // the next round tries again
		}
	})
	s.credentials.store.Follow(ctx, store.Follower{Collections: []string{s.credentials.credentials.Name()}, Patient: true, CatchUp: s.catchUp})
}

func (s *Streams) catchUp(ctx context.Context, changed []bson.RawValue) error {
	var hashes []string
	s.mu.Lock()
	for _, id := range changed {
		if s.open[id.StringValue()] != nil {
			hashes = append(hashes, id.StringValue())
		}
	}
	if changed == nil {
		hashes = slices.Collect(maps.Keys(s.open))
	}
	s.mu.Unlock()
	return s.review(ctx, hashes)
}

func (s *Streams) review(ctx context.Context, hashes []string) error {
	if len(hashes) == 0 {
		return nil
	}
	epochs := map[string]int{}
	err := store.Each(ctx, s.credentials.credentials, valid(bson.M{"_id": bson.M{"$in": hashes}}), func(c *Credential) error {
		epochs[c.Hash] = c.Epoch
		return nil
	})
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, hash := range hashes {
		for held := range s.open[hash] {
			if epoch, isValid := epochs[hash]; !isValid || epoch > held.epoch {
				held.end()
			}
		}
	}
	return nil
}
