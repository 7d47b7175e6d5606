// Package document keeps the latest feed document of each source that a member
// follows, for the reader socket. It uses GridFS, since a feed can be larger
// than a MongoDB document.
package document

import (
	"context"
	"errors"
	"regexp"
	"strconv"
	"strings"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/newslett/newslett/feed-consumer/internal/source"
	"github.com/newslett/newslett/pkg/store"
)

// Collection is the one to watch for new documents.
const Collection = "document.files"

// Store holds the documents.
type Store struct{ store *store.Store }

// New returns the documents in a store.
func New(s *store.Store) *Store { return &Store{s} }

// A bucket is not safe for concurrent use.
func (s *Store) bucket() *mongo.GridFSBucket {
	return s.store.GridFSBucket(options.GridFSBucket().SetName("document"))
}

// Version is one document of a source.
type Version struct {
	File bson.ObjectID `bson:"_id"`
	Name string        `bson:"filename"`
	Meta struct {
		// Hash is that of the bytes that were fetched.
		Hash string `bson:"hash"`
	} `bson:"metadata"`
}

func nameOf(id source.ID) string { return strconv.FormatUint(uint64(id), 10) }

var declaredEncoding = regexp.MustCompile(`^(\s*<\?xml[^>]*?encoding\s*=\s*["'])[^"']+`)

// Put replaces a source's document with one in UTF-8.
func (s *Store) Put(ctx context.Context, id source.ID, hash, text string) error {
	text = declaredEncoding.ReplaceAllString(text, "${1}UTF-8") // or a client would decode it again
	file, err := s.bucket().UploadFromStream(ctx, nameOf(id), strings.NewReader(text), options.GridFSUpload().SetMetadata(bson.M{"hash": hash}))
	if err != nil {
		return err
	}
	return s.drop(ctx, bson.M{"filename": nameOf(id), "_id": bson.M{"$ne": file}})
}

// Drop deletes a source's document.
func (s *Store) Drop(ctx context.Context, id source.ID) error {
	return s.drop(ctx, bson.M{"filename": nameOf(id)})
}

func (s *Store) drop(ctx context.Context, filter bson.M) error {
	old, err := store.All[Version](ctx, s.store.Collection(Collection), filter)
	for _, v := range old {
		if err := s.bucket().Delete(ctx, v.File); err != nil && !errors.Is(err, mongo.ErrFileNotFound) {
			return err
		}
	}
	return err
}

// Latest returns the current version of each of the sources that has one.
func (s *Store) Latest(ctx context.Context, ids []source.ID) (map[source.ID]Version, error) {
	names, latest := make([]string, len(ids)), map[source.ID]Version{}
	for i, id := range ids {
		names[i] = nameOf(id)
	}
	return latest, store.Each(ctx, s.store.Collection(Collection), bson.M{"filename": bson.M{"$in": names}}, func(v *Version) error {
		id, err := strconv.ParseUint(v.Name, 10, 32)
		latest[source.ID(id)] = *v
		return err
	}, options.Find().SetSort(store.Keys("filename", "uploadDate")))
}

// Read returns a version's text, or nothing if it has just been replaced.
func (s *Store) Read(ctx context.Context, v Version) (string, error) {
	var text strings.Builder
	_, err := s.bucket().DownloadToStream(ctx, v.File, &text)
	// The file goes before its chunks, so if it is still there, the text is whole.
	left, countErr := s.store.Collection(Collection).CountDocuments(ctx, bson.M{"_id": v.File})
	if left == 0 {
		return "", countErr
	}
	return text.String(), err
}
