package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/tool"
)

type luceneReport struct {
	Peer        string
	Matched     float64 `json:"articles_per_s"`
	Searched    float64 `json:"top20_count_per_s"`
	SearchedTop float64 `json:"top20_per_s"`
	TopIDSum    int     `json:"top20_count_id_sum"`
	counts      []int
}

// runLucene runs one mode of LuceneBench.java on bare articles.
func (l *lab) runLucene(mode string, articles []article.Article, queries []string, options ...string) (report luceneReport, err error) {
	java, err := tool.Program{Name: "java", Package: "openjdk=21"}.Install(l.ctx, slog.Default())
	if err != nil {
		return report, err
	}
	if l.lucene == "" {
		cache, _ := os.UserCacheDir() // Install has found it
		classPath, err := l.output("sh", l.script("get-lucene.sh"), filepath.Join(cache, "newslett", "lucene"))
		if err != nil {
			return report, fmt.Errorf("%w: pass -lucene: %w", errNoPeer, err)
		}
		l.lucene = strings.TrimSpace(string(classPath))
	}

	var lines []byte
	for _, a := range articles {
		lines = fmt.Appendf(lines, `{"id": "%d", "title": "%s", "text": "%s"}`+"\n", a.ID, a.Title, a.Text)
	}
	articlesFile, queriesFile, countsFile := l.scratch(), l.scratch(), l.scratch()
	if err := errors.Join(os.WriteFile(articlesFile, lines, 0o600), os.WriteFile(queriesFile, []byte(strings.Join(queries, "\n")), 0o600)); err != nil {
		return report, err
	}
	output, err := l.output(java, append([]string{"-Xms4g", "-Xmx4g", "-XX:+UseSerialGC", "-cp", l.lucene,
		l.script("LuceneBench.java"), mode, articlesFile, queriesFile, "counts=" + countsFile}, options...)...)
	if err != nil {
		return report, err
	}
	counts, err := os.ReadFile(countsFile)
	err = errors.Join(err, json.Unmarshal(output, &report),
		json.Unmarshal([]byte("["+strings.Join(strings.Fields(string(counts)), ",")+"]"), &report.counts))
	return report, err
}
