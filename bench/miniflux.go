package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/newslett/newslett/e2e/harness"
	"github.com/newslett/newslett/pkg/tool"
)

// startPostgres starts an empty server on its default settings.
func (l *lab) startPostgres() (_ string, err error) {
	postgres, err := tool.Program{Name: "postgres", Package: "postgresql"}.Install(l.ctx, slog.Default())
	if err != nil {
		return "", err
	}
	command := func(name string, arguments ...string) (string, []string) {
		program := filepath.Join(filepath.Dir(postgres), name)
		if os.Geteuid() == 0 { // it does not run as root
			return "unshare", append([]string{"--user", "--map-user=1000", program}, arguments...)
		}
		return program, arguments
	}
	data, address := l.scratch(), harness.FreeAddress()
	host, port, _ := net.SplitHostPort(address)
	program, arguments := command("initdb", "-D", data, "-U", "bench", "-A", "trust", "-E", "UTF8")
	if _, err := l.output(program, arguments...); err != nil {
		return "", err
	}
	program, arguments = command("postgres", "-D", data, "-h", host, "-p", port, "-k", "")
	server, err := l.start(nil, program, arguments...)
	if err != nil {
		return "", err
	}
	return "postgres://bench@" + address + "/postgres?sslmode=disable",
		server.Await(func() bool { return strings.Contains(server.Stderr.String(), "ready to accept connections") })
}

func (l *lab) startMiniflux() (reader, error) {
	database, err := l.startPostgres()
	if err != nil {
		return reader{}, err
	}
	address := harness.FreeAddress()
	server, err := l.start([]string{
		"DATABASE_URL=" + database, "LISTEN_ADDR=" + address, "RUN_MIGRATIONS=1", "FETCHER_ALLOW_PRIVATE_NETWORKS=1",
		"CREATE_ADMIN=1", "ADMIN_USERNAME=bench", "ADMIN_PASSWORD=benchmark",
	}, l.miniflux)
	if err != nil {
		return reader{}, err
	}
	if err := server.AwaitPort(address); err != nil {
		return reader{}, err
	}

	var key struct{ Token string } // which spares it a password hash on each call
	call := func(method, path string, body, answer any) error {
		encoded, _ := json.Marshal(body)
		req, _ := http.NewRequestWithContext(l.ctx, method, "http://"+address+"/v1"+path, bytes.NewReader(encoded))
		if req.Header.Set("X-Auth-Token", key.Token); key.Token == "" {
			req.SetBasicAuth("bench", "benchmark")
		}
		response, err := http.DefaultClient.Do(req)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if response.StatusCode/100 != 2 {
			text, _ := io.ReadAll(response.Body)
			return fmt.Errorf("%s answered %s: %s", path, response.Status, text)
		}
		return json.NewDecoder(response.Body).Decode(answer)
	}
	return reader{
		add: func(_, address string) error {
			return call("POST", "/feeds", map[string]any{"feed_url": address, "category_id": 1}, &struct{}{})
		},
		search: func(query string, limit int) (int, error) {
			var found struct{ Total int }
			err := call("GET", fmt.Sprint("/entries?limit=", limit, "&search=", url.QueryEscape(query)), nil, &found)
			return found.Total, err
		},
	}, call("POST", "/api-keys", map[string]string{"description": "bench"}, &key)
}
