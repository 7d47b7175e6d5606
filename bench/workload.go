package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/newslett/newslett/pkg/article"
)

func (l *lab) workload(kind string, count int) ([]byte, error) {
	if l.corpus == "" {
		l.corpus = filepath.Join(l.folder, "corpus.jsonl.gz")
		if err := generateCorpus(l.corpus, l.seed); err != nil {
			return nil, err
		}
	}
	return l.output("python3", l.script("workload.py"), kind, strconv.Itoa(count), l.corpus, "--seed", strconv.Itoa(l.seed))
}

// articles returns the workload's first articles. A higher id is newer.
func (l *lab) articles(count int) ([]article.Article, error) {
	lines, err := l.workload("articles", count)
	if err != nil {
		return nil, err
	}
	return decodeArticles(bytes.NewReader(lines))
}

func decodeArticles(lines io.Reader) (articles []article.Article, err error) {
	for decoder := json.NewDecoder(lines); decoder.More(); {
		var fields struct {
			article.Article
			ID string `json:"id"`
		}
		if err := decoder.Decode(&fields); err != nil {
			return nil, err
		}
		fields.Article.ID, fields.Arrived = article.ID(len(articles)+1), fields.Published
		articles = append(articles, fields.Article)
	}
	return articles, nil
}

func (l *lab) queries(count int) ([]string, error) {
	lines, err := l.workload("queries", count)
	return strings.Split(strings.TrimSpace(string(lines)), "\n"), err
}

// bare returns the articles with only ASCII letters and digits left. Newslett
// keeps names such as U.S. whole and Lucene's tokenizer does not, so it is on
// these that their counts must be equal.
func bare(articles []article.Article) []article.Article {
	space := func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			return r
		}
		return ' '
	}
	stripped := make([]article.Article, len(articles))
	for i, a := range articles {
		a.Title, a.Text = strings.Map(space, a.Title), strings.Map(space, a.Text)
		stripped[i] = a
	}
	return stripped
}

func sameCounts(queries []string, ours, theirs []int) error {
	var differences []string
	total := 0
	for i, query := range queries {
		if total += ours[i]; ours[i] != theirs[i] {
			differences = append(differences, fmt.Sprintf("%s: %d, but Lucene has %d", query, ours[i], theirs[i]))
		}
	}
	if len(differences) > 0 {
		return fmt.Errorf("%d queries have other counts than in Lucene, among them\n%s", len(differences), strings.Join(differences[:min(20, len(differences))], "\n"))
	}
	log.Printf("all %d queries have Lucene's counts: %d matches", len(queries), total)
	return nil
}
