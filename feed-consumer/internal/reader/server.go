// Package reader is the socket for feed reader apps: unframed JSON objects over
// TCP. It is a thin layer over the member's list of feeds and the poller.
package reader

import (
	"context"
	"log/slog"
	"sync"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/newslett/newslett/feed-consumer/internal/document"
	"github.com/newslett/newslett/feed-consumer/internal/list"
	"github.com/newslett/newslett/feed-consumer/internal/poll"
	"github.com/newslett/newslett/pkg/auth"
	"github.com/newslett/newslett/pkg/server"
	"github.com/newslett/newslett/pkg/store"
	"github.com/newslett/newslett/pkg/wake"
)

// Server holds what the connections share.
type Server struct {
	Store     *store.Store
	Guard     *auth.Guard
	Meter     *server.Meter
	List      *list.List
	Poller    *poll.Poller
	Documents *document.Store
	Log       *slog.Logger

	listening sync.Map // of wake.Signal
}

// Run tells the connections of new documents, from any replica, until ctx ends.
func (s *Server) Run(ctx context.Context) {
	s.Store.Follow(ctx, store.Follower{Collections: []string{document.Collection}, Patient: true, CatchUp: func(context.Context, []bson.RawValue) error {
		for signal := range s.listening.Range {
			signal.(wake.Signal).Raise()
		}
		return nil
	}})
}

// state is what is remembered of a member between connections.
type state struct {
	Push bool `bson:"push"`
	// Had holds, by source, the hash of the last document that the member was sent.
	Had map[string]string `bson:"had"`
}

func (s *Server) states() *mongo.Collection { return s.Store.Collection("reader") }

func (s *Server) load(ctx context.Context, owner string) (state, error) {
	found, err := store.All[state](ctx, s.states(), bson.M{"_id": owner})
	return append(found, state{})[0], err
}

func (s *Server) remember(ctx context.Context, owner, field string, value any) error {
	_, err := s.states().UpdateByID(ctx, owner, bson.M{"$set": bson.M{field: value}}, options.UpdateOne().SetUpsert(true))
	return err
}

// Erase forgets a member.
func (s *Server) Erase(ctx context.Context, owner string) error {
	_, err := s.states().DeleteOne(ctx, bson.M{"_id": owner})
	return err
}
