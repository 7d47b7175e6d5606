// Package pictures keeps members' profile pictures in GridFS.
package pictures

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"sync"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/newslett/newslett/community/internal/people"
	"github.com/newslett/newslett/pkg/problem"
	"github.com/newslett/newslett/pkg/store"
)

// Limits are the settings of pictures.
type Limits struct {
	MaxPictureBytes  int64 `default:"8388608" help:"Largest picture that can be uploaded."`
	MaxPicturePixels int64 `default:"40000000" help:"Most pixels in an uploaded picture."`
}

// Pictures stores each under its owner's name. The profile says which is current.
type Pictures struct {
	store  *store.Store
	people *people.People
	limits Limits
	// decoding lets one picture at a time take the memory, which can be hundreds of megabytes.
	decoding chan struct{}
	// uploading holds the owners who are sending one, since each waits in memory.
	uploading sync.Map
}

// Open prepares the bucket.
func Open(ctx context.Context, s *store.Store, p *people.People, limits Limits) (*Pictures, error) {
	pictures := &Pictures{store: s, people: p, limits: limits, decoding: make(chan struct{}, 1)}
	return pictures, store.EnsureIndexes(ctx, pictures.bucket().GetFilesCollection(), store.Index("filename", "uploadDate"))
}

// A bucket is not safe for concurrent use.
func (p *Pictures) bucket() *mongo.GridFSBucket {
	return p.store.GridFSBucket(options.GridFSBucket().SetName("picture"))
}

// Set replaces a member's picture, and returns its path. The length is what the sender declared, or -1.
func (p *Pictures) Set(ctx context.Context, owner string, upload io.Reader, length int64) (string, error) {
	tooLarge := problem.TooLarge.Errorf("the picture is larger than the limit of %d bytes (max-picture-bytes)", p.limits.MaxPictureBytes)
	if length > p.limits.MaxPictureBytes {
		return "", tooLarge
	}
	if _, busy := p.uploading.LoadOrStore(owner, true); busy {
		return "", problem.TooMany.Errorf("another picture of yours is on its way; wait for that one")
	}
	defer p.uploading.Delete(owner)
	original, err := io.ReadAll(io.LimitReader(upload, p.limits.MaxPictureBytes+1))
	if err != nil {
		return "", problem.Invalid.Errorf("the upload broke off; send the picture again")
	} else if int64(len(original)) > p.limits.MaxPictureBytes {
		return "", tooLarge
	}
	encoded, err := p.convert(ctx, original)
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return "", err
	}
	ctx = context.WithoutCancel(ctx) // or a client that leaves would strand a file
	file, err := p.bucket().UploadFromStream(ctx, owner, bytes.NewReader(encoded))
	if err != nil {
		return "", err
	}
	err = p.replace(ctx, owner, file.Hex())
	if errors.Is(err, mongo.ErrNoDocuments) { // the member was deleted meanwhile
		err = errors.Join(err, p.delete(ctx, file))
	}
	return (&people.Member{Owner: owner, Picture: file.Hex()}).PicturePath(), err
}

func (p *Pictures) convert(ctx context.Context, original []byte) ([]byte, error) {
	select {
	case p.decoding <- struct{}{}:
		defer func() { <-p.decoding }()
		return portrait(original, p.limits.MaxPicturePixels)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Remove deletes a member's picture.
func (p *Pictures) Remove(ctx context.Context, owner string) error { return p.replace(ctx, owner, "") }

func (p *Pictures) replace(ctx context.Context, owner, picture string) error {
	before, err := p.people.SetPicture(ctx, owner, picture)
	if old, none := bson.ObjectIDFromHex(before.Picture); none == nil {
		return p.delete(ctx, old)
	}
	return err
}

func (p *Pictures) delete(ctx context.Context, file bson.ObjectID) error {
	if err := p.bucket().Delete(ctx, file); !errors.Is(err, mongo.ErrFileNotFound) {
		return err
	}
	return nil
}

// Read returns a member's picture as a JPEG.
func (p *Pictures) Read(ctx context.Context, m *people.Member) ([]byte, error) {
	var encoded bytes.Buffer
	file, none := bson.ObjectIDFromHex(m.Picture)
	if none == nil {
		if _, err := p.bucket().DownloadToStream(ctx, file, &encoded); !errors.Is(err, mongo.ErrFileNotFound) {
			return encoded.Bytes(), err
		}
	}
	return nil, problem.NotFound.Errorf("%s has no picture", m.UserName)
}

// Erase deletes every file of a member's.
func (p *Pictures) Erase(ctx context.Context, owner string) error {
	type file struct {
		ID bson.ObjectID `bson:"_id"`
	}
	return store.Each(ctx, p.bucket().GetFilesCollection(), bson.M{"filename": owner}, func(f *file) error { return p.delete(ctx, f.ID) })
}
