package articlelog

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/store"
	"github.com/newslett/newslett/pkg/text"
	"github.com/newslett/newslett/pkg/wire"
)

// ErrTrimmed means that the events asked for were sealed into the index and dropped.
var ErrTrimmed = errors.New("the events have been trimmed")

// Event is one commit.
type Event struct {
	Documents []*article.Document
	// Words is the value of that counter after the commit.
	Words int64
}

type storedEvent struct {
	First    article.ID         `bson:"_id"`
	Last     article.ID         `bson:"last"`
	Words    int64              `bson:"words"`
	Sources  []article.SourceID `bson:"sources"`
	Analyzer int                `bson:"analyzer"`
	Tokens   []byte             `bson:"tokens"`
	// Copies holds, in pairs, the id of each article that is a copy and its CopyOf.
	Copies []article.ID `bson:"copies,omitempty"`
}

// Replay visits, in order and without a gap, the events that hold the ids after
// one up to another. Both must be the last id of an event, or zero.
func (l *Log) Replay(ctx context.Context, after, through article.ID, visit func(Event) error) error {
	place := l.store.Restores.Place
	if place(after) >= place(through) {
		return nil
	}
	err := store.Each(ctx, l.events, bson.M{"_id": bson.M{"$gt": after, "$lte": through}}, func(e *storedEvent) error {
		if place(e.First) != place(after)+1 {
			return ErrTrimmed
		}
		documents, err := decodeTokens(e.First, e.Tokens)
		for pair := range slices.Chunk(e.Copies, 2) {
			if at := int(pair[0] - e.First); at < len(documents) {
				documents[at].CopyOf = pair[1]
			}
		}
		if e.Analyzer != text.Version {
			documents, err = l.Reanalyze(ctx, e.First, e.Last)
		}
		if err != nil {
			return fmt.Errorf("event %d: %w", e.First, err)
		}
		after = e.Last
		return visit(Event{Documents: documents, Words: e.Words})
	}, store.ByID())
	if err == nil && place(after) < place(through) {
		return ErrTrimmed
	}
	return err
}

// Trim drops the events up to an id.
func (l *Log) Trim(ctx context.Context, through article.ID) error {
	_, err := l.events.DeleteMany(ctx, bson.M{"_id": bson.M{"$lte": through}})
	return err
}

// FirstEvent returns the first id that the events still hold, or zero if there are none.
func (l *Log) FirstEvent(ctx context.Context) (article.ID, error) {
	first, err := store.All[storedEvent](ctx, l.events, bson.D{}, store.ByID().SetLimit(1).SetProjection(bson.M{"_id": 1}))
	if len(first) == 0 {
		return 0, err
	}
	return first[0].First, nil
}

// RewriteEvents makes the words of every event afresh from its articles.
func (l *Log) RewriteEvents(ctx context.Context) error { return l.rewriteEvents(ctx, bson.M{}) }

func (l *Log) rewriteEvents(ctx context.Context, filter bson.M) error {
	return store.Each(ctx, l.events, filter, func(e *storedEvent) error {
		articles, err := l.between(ctx, e.First, e.Last)
		if err != nil {
			return err
		}
		e.setArticles(articles)
		_, err = l.events.ReplaceOne(ctx, bson.M{"_id": e.First}, e)
		return err
	})
}

// setArticles fills in all that follows from the articles alone, and counts the
// words of their titles and texts. It leaves stemming to those who read the event.
//
// Tokens holds, for each article, its source, date, arrival, backfill flag and
// language, then each field's length and words. A word is spelled out once, after a zero; later it
// is its number among those spelled out, from 1.
func (e *storedEvent) setArticles(articles []*article.Article) (words int) {
	e.Analyzer, e.Sources, e.Tokens = text.Version, nil, nil
	var numbering text.Numbering
	var numbers []uint32
	var written []string
	var spelled uint32
	for _, a := range articles {
		d := a.Wordless()
		if !slices.Contains(e.Sources, d.Source) {
			e.Sources = append(e.Sources, d.Source)
		}
		b := binary.AppendUvarint(e.Tokens, uint64(d.Source))
		b = binary.AppendVarint(b, d.Date)
		b = binary.AppendVarint(b, d.Arrived-d.Date)
		if b = append(b, 0); d.Backfill {
			b[len(b)-1] = 1
		}
		b = binary.AppendUvarint(b, uint64(d.Language))
		for f := range article.Feed {
			if written = a.AppendWritten(written[:0], f); f.IsStemmed() {
				words += len(written)
			}
			b = binary.AppendUvarint(b, uint64(len(written)))
			numbers = numbering.AppendWritten(numbers[:0], d.LanguageOf(f), written)
			for i, number := range numbers {
				if number > spelled {
					b, spelled = wire.AppendBytes(append(b, 0), written[i]), number
				} else {
					b = binary.AppendUvarint(b, uint64(number))
				}
			}
		}
		e.Tokens = b
	}
	return words
}

func decodeTokens(first article.ID, tokens []byte) ([]*article.Document, error) {
	var documents []*article.Document
	var spelled []*text.Word
	var numbers []int
	var written []string
	r := wire.NewReader(tokens)
	for r.More() {
		d := &article.Document{ID: first + article.ID(len(documents))}
		d.Source, d.Date = article.SourceID(r.Uint()), r.Int()
		d.Arrived, d.Backfill, d.Language = d.Date+r.Int(), r.Uint() == 1, text.Language(r.Below(int(text.Languages)))
		for f := range article.Feed {
			numbers, written = numbers[:0], written[:0]
			for range r.Count() {
				number := r.Below(len(spelled) + len(written) + 1)
				if number == 0 {
					written = append(written, string(r.Bytes()))
					number = len(spelled) + len(written)
				}
				numbers = append(numbers, number)
			}
			spelled = text.AppendWords(spelled, d.LanguageOf(f), written)
			d.Words[f] = make([]*text.Word, len(numbers))
			for i, number := range numbers {
				d.Words[f][i] = spelled[number-1]
			}
		}
		documents = append(documents, d)
	}
	return documents, r.Err()
}
