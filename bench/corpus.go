package main

import (
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"

	"github.com/newslett/newslett/pkg/article"
)

// generateCorpus writes made-up news, for when no real corpus is at hand. Word
// frequencies follow Zipf's law, each category favours words of its own, and
// some words have a usual successor, so that there are phrases to find.
func generateCorpus(path string, seed int) error {
	const articles, vocabulary, categories = 18_000, 30_000, 40
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	words := make([]string, vocabulary)
	for i := range words {
		for range 2 + random.IntN(2) {
			words[i] += string([]byte{"bcdfgklmprtvz"[random.IntN(13)], "aou"[random.IntN(3)]})
		}
		words[i] += string("bdkmp"[random.IntN(5)])
	}
	ranks := rand.NewZipf(random, 1.1, 2, vocabulary-1)
	sentence := func(category, length int) string {
		chosen, rank := make([]string, length), 0
		for i := range chosen {
			if i > 0 && random.IntN(5) == 0 {
				rank = (rank*3 + 200) % vocabulary
			} else if rank = int(ranks.Uint64()); rank > 100 && random.IntN(3) == 0 {
				rank = (rank + category*601) % vocabulary
			}
			chosen[i] = words[rank] + []string{"", "", "", "s", "ed", "ing"}[random.IntN(6)]
		}
		return strings.ToUpper(chosen[0][:1]) + strings.Join(chosen, " ")[1:]
	}

	file, err := os.Create(path)
	if err != nil {
		return err
	}
	zipped := gzip.NewWriter(file)
	for id := 0; id < articles && err == nil; id++ {
		category := random.IntN(categories)
		sentences := make([]string, 2+random.IntN(11))
		for i := range sentences {
			sentences[i] = sentence(category, 10+random.IntN(20)) + "."
		}
		err = json.NewEncoder(zipped).Encode(map[string]string{
			"id": fmt.Sprint(id), "title": sentence(category, 7), "text": strings.Join(sentences, " "), "category": fmt.Sprint("c", category),
		})
	}
	return errors.Join(err, zipped.Close(), file.Close())
}

// originals returns the articles of the corpus as they are.
func (l *lab) originals() ([]article.Article, error) {
	file, err := os.Open(l.corpus)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		return nil, err
	}
	return decodeArticles(unzipped)
}
