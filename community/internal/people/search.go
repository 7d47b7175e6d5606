package people

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/store"
	"github.com/newslett/newslett/pkg/text"
)

const maxFound = 10

// Search returns the members of whose names some word starts with a prefix. It
// reads one range of an index, and stops at the tenth.
func (p *People) Search(ctx context.Context, viewer *Member, prefix string) (api.People, error) {
	prefix = strings.Join(nameWords(prefix), " ")
	if prefix == "" {
		return api.People{People: []api.Person{}}, nil
	}
	var owners []string
	cards, starting := Cards{}, bson.M{"$gte": prefix, "$lt": prefix + string(unicode.MaxRune)}
	err := store.Each(ctx, p.profiles, bson.M{"names": bson.M{"$elemMatch": starting}}, func(m *Member) error {
		cards[m.Owner], owners = m, append(owners, m.Owner)
		return nil
	}, cardsOnly().SetHint(store.Keys("names")).SetLimit(maxFound))
	if err != nil {
		return api.People{}, err
	}
	persons, err := p.describe(ctx, viewer, cards)
	return api.People{People: Pick(persons, owners)}, err
}

// searchKeys returns the ways to start typing somebody's name: from any word
// on, without the middle names, with the last name first, or as the user name.
func searchKeys(fullName, owner string) []string {
	parts, keys := nameWords(fullName), []string{strings.Join(nameWords(owner), " ")}
	for i := range parts {
		keys = append(keys, strings.Join(parts[i:], " "))
	}
	if last := len(parts) - 1; last > 0 {
		keys = append(keys, parts[0]+" "+parts[last], parts[last]+" "+parts[0])
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

var apostrophes = strings.NewReplacer("'", "", "’", "", "ʼ", "")

func nameWords(name string) []string {
	return strings.FieldsFunc(apostrophes.Replace(text.Fold(name)), func(r rune) bool { return unicode.IsSpace(r) || unicode.IsPunct(r) })
}
