package e2e

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"image"
	"image/png"
	"io"
	"strings"
	"testing"

	"github.com/newslett/newslett/e2e/harness"
	"github.com/newslett/newslett/pkg/api"
)

func TestLimitsOfQueriesAndMessages(t *testing.T) {
	defer parallel(t)()
	m := serveMeasured(t)
	m.add("notes", "tide", "the tide is high")
	search := func(query string) error { return errorOf(m.Search(m.ctx, query, 1, "")) }
	m.holds("a query's bytes", 16<<10, "max-query-bytes", func(size int) error { return search(padded("@tide", letters(100)+" ", size)) })
	m.holds("its words", 1024, "max-query-terms", func(size int) error {
		words := make([]string, size)
		for i := range words {
			words[i] = fmt.Sprint("w", i)
		}
		return search(strings.Join(words, " OR "))
	})
	m.holds("its brackets", 64, "max-query-depth", func(size int) error { return search(strings.Repeat("(a OR ", size) + "b" + strings.Repeat(")", size)) })
	m.holds("its NOTs", 64, "max-query-depth", func(size int) error { return search(strings.Repeat("NOT ", size) + "b") })
	m.holds("NEAR", 1000, "1000", func(size int) error { return search(fmt.Sprintf("tide NEAR/%d high", size)) })
	m.holds("a page of results", 1000, "1000", func(size int) error { return errorOf(m.Search(m.ctx, "", size, "")) })

	m.holds("a JSON body", 1<<20, "max-body-bytes", func(size int) error {
		return m.Call(m.ctx, "POST", api.AlertsPath, strings.NewReader(padded(`{"name":"a","query":"a"@}`, " ", size)), nil)
	})
	socket := m.subscribe()
	m.holds("a frame", 1<<20, "max-body-bytes", func(size int) error {
		socket.send("%s", padded(`{"op":"subscribe","id":0,"query":"a"@}`, " ", size))
		return unless(socket.read(), `"live"`)
	})
	m.holds("an alert's name", 200, "200", func(size int) error {
		return errorOf(m.AddAlert(m.ctx, api.Alert{Name: strings.Repeat("é", size), Query: "a"}))
	})
	m.holds("its destinations", 20, "20", func(size int) error {
		alert := api.Alert{Name: "many", Query: "a"}
		for i := range size {
			alert.To = append(alert.To, api.Destination{Type: api.ToChannel, Channel: fmt.Sprint("c", i)})
		}
		return errorOf(m.AddAlert(m.ctx, alert))
	})

	publish := func(channel, text string) error {
		return m.Call(m.ctx, "POST", "/publish/"+channel, strings.NewReader(text), nil)
	}
	worker := connect(t, m.channels)
	m.holds("a message by HTTP", 64<<10, "max-message-bytes", func(size int) error { return publish("c", letters(size)) })
	m.holds("a message by TCP", 64<<10, "max-message-bytes", func(size int) error {
		worker.say("publish " + letters(128) + " " + letters(size))
		return unless(worker.read(), "Published")
	})
	m.holds("a channel's name", 128, "128", func(size int) error { return publish(letters(size), "x") })
	m.holds("a device's name", 128, "128", func(size int) error { return m.Notify(m.ctx, letters(size), "") })
	m.holds("its services", 256, "max-device-services", counted(16, func(i int) error { return m.Notify(m.ctx, "d", fmt.Sprint(i)) }))
	m.holds("a page of devices", 100_000, "100000", func(size int) error { return errorOf(m.Devices(m.ctx, 0, size)) })

	m.holds("a user name", 64, "64", func(size int) error {
		f := form("a")
		f.UserName = letters(size)
		return errorOf(m.SignUp(m.ctx, f))
	})
	m.holds("a password", 256, "256", func(size int) error {
		f := form(fmt.Sprint("p", size))
		f.Password = strings.Repeat("é", size)
		return errorOf(m.SignUp(m.ctx, f))
	})
	member := m.join("member")
	m.holds("a post", 8<<10, "max-text-bytes", func(size int) error {
		return errorOf(member.AddPost(m.ctx, "member", api.NewPost{Text: letters(size)}))
	})
	m.holds("a picture's bytes", 8<<20, "max-picture-bytes", func(size int) error {
		small := blankPicture(10, 10)
		return errorOf(member.SetPicture(m.ctx, bytes.NewReader(append(small, make([]byte, size-len(small))...))))
	})
	if *heavy {
		pictures := map[int][]byte{5000: blankPicture(8000, 5000), 5001: blankPicture(8000, 5001)}
		m.holds("its rows of 8,000 pixels", 5000, "max-picture-pixels", func(rows int) error {
			return errorOf(member.SetPicture(m.ctx, bytes.NewReader(pictures[rows])))
		})
	}
	reader := connect(t, m.reader).login("member", password, true)
	m.holds("a reader's message", 1<<20, "MiB", func(size int) error {
		must(io.WriteString(reader, padded(readerMessage("PUSH", "false@"), " ", size)))
		return unless(reader.read(), `"result":true`)
	})
}

// blankPicture has 16 bits to a colour, which takes the most memory to decode.
func blankPicture(width, height int) []byte {
	var file bytes.Buffer
	must(0, (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&file, image.NewNRGBA64(image.Rect(0, 0, width, height))))
	return file.Bytes()
}

func TestLimitsOfFeedsAndArticles(t *testing.T) {
	defer parallel(t)()
	m, site, feeds := serveMeasured(t), newSite(t), 0
	follow := func(document, location string) error {
		feeds++
		name := fmt.Sprint("f", feeds)
		if problem := m.follow(api.Feed{Name: name, URL: site.Serve("/"+name, zipped(document), "Content-Encoding", "gzip"), ContentLocation: location}).LastError; problem != "" {
			return errors.New(problem)
		}
		return nil
	}
	m.holds("a feed's name", 200, "200", func(size int) error {
		return m.AddFeed(m.ctx, api.Feed{Name: strings.Repeat("é", size), URL: site.URL + "/name"})
	})
	m.holds("its category", 200, "200", func(size int) error {
		return m.AddFeed(m.ctx, api.Feed{Name: fmt.Sprint(size), URL: site.URL + "/category", Category: strings.Repeat("é", size)})
	})
	text := func(size int) string { return strings.Repeat("ebb flow ", size/9+1)[:size-1] + "s" }
	m.holds("an article's text", 1<<20, "1 MiB", func(size int) error {
		return follow(harness.RSS(story("long", text(size))), "")
	})
	load := func(line string) error {
		result, err := m.ImportArticles(m.ctx, "notes", "", strings.NewReader(line+"\n"))
		if err == nil && result.Added != 1 {
			return fmt.Errorf("%+v", result)
		}
		return err
	}
	m.holds("an imported text", 1<<20, "1 MiB", func(size int) error { return load(fmt.Sprintf(`{"text":%q}`, text(size))) })
	m.holds("an imported line, with its end", 8<<20, "8 MiB", func(size int) error { return load(padded(`{"title":"wide"@}`, " ", size-1)) })

	// These are cut, and not refused.
	kept := func(field, value string, whole func(api.Article) bool) error {
		mark := fmt.Sprint(field, len(value))
		if err := load(fmt.Sprintf(`{"text":%q,%q:%s}`, mark, field, value)); err != nil || whole(must(m.Search(m.ctx, mark, 1, "")).Articles[0]) {
			return err
		}
		return errors.New("cut")
	}
	m.holds("a title", 4<<10, "cut", func(size int) error {
		return kept("title", `"`+letters(size)+`"`, func(a api.Article) bool { return len(a.Title) == size })
	})
	m.holds("an author", 512, "cut", func(size int) error {
		return kept("authors", `["`+letters(size)+`"]`, func(a api.Article) bool { return len(a.Authors[0]) == size })
	})
	m.holds("the authors", 100, "cut", func(size int) error {
		names := make([]string, size)
		for i := range names {
			names[i] = fmt.Sprintf(`"a%d"`, i)
		}
		return kept("authors", "["+strings.Join(names, ",")+"]", func(a api.Article) bool { return len(a.Authors) == size })
	})
	m.holds("a word", 128, "cut", func(size int) error {
		word := fmt.Sprint(size, letters(size-4))
		if err := load(fmt.Sprintf(`{"text":"%sx"}`, word)); err != nil || len(m.titles(word+"y")) == 0 && len(m.titles(word+"x")) == 1 {
			return err
		}
		return errors.New("cut")
	})

	// The heavy run fills documents with what takes the most memory to read.
	entries, folders, markup := 10, " ", " "
	if *heavy {
		entries, folders, markup = 9000, `<outline text="folder"/>`, `<div><a href="/"></a></div>`
	}
	items := make([]harness.Item, entries)
	for i := range items {
		items[i] = story(fmt.Sprint("s", i), strings.Repeat(fmt.Sprintf("word%d and more ", i), 190))
	}
	m.holds("a feed", 32<<20, "max-feed-bytes", func(size int) error { return follow(padded(harness.RSS(items...)+"@", " ", size), "") })
	m.holds("an OPML file", 32<<20, "max-feed-bytes", func(size int) error {
		list := fmt.Sprintf(`<opml><body>@<outline xmlUrl="%s/listed"/></body></opml>`, site.URL)
		return errorOf(m.ImportOPML(m.ctx, strings.NewReader(padded(list, folders, size)), ""))
	})
	m.holds("a page", 8<<20, "max-page-bytes", func(size int) error {
		page := padded("<html><body><article><p>The tide is high, and the boats are out.</p></article>@</body></html>", markup, size)
		return follow(harness.RSS(harness.Item{Title: "page", Link: site.Serve(fmt.Sprint("/page", size), zipped(page), "Content-Encoding", "gzip")}), api.FromLink)
	})
}

func zipped(text string) string {
	var file strings.Builder
	zipper := must(gzip.NewWriterLevel(&file, gzip.BestSpeed))
	must(io.WriteString(zipper, text))
	zipper.Close()
	return file.String()
}
