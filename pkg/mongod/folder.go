package mongod

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"github.com/newslett/newslett/pkg/tool"
)

// defaultSeries is not 8, which does not run on Linux 6.19 to 7.0.13.
const defaultSeries = "7.0"

// folder is the part of the data folder that belongs to MongoDB.
type folder string

func folderIn(data string) folder { return folder(filepath.Join(data, "mongo")) }

func (f folder) path(name ...string) string {
	return filepath.Join(append([]string{string(f)}, name...)...)
}

// settings is what a server must have in common with the one before it.
type settings struct {
	Series   string `json:"series"`
	Port     int    `json:"port"`
	Password string `json:"password"`
}

func (s settings) address() string { return "127.0.0.1:" + strconv.Itoa(s.Port) }

func (s settings) anonymousURI() string {
	return "mongodb://" + s.address() + "/?directConnection=true"
}

func (s settings) uri() string {
	return "mongodb://" + user + ":" + s.Password + "@" + s.address() + "/?directConnection=true"
}

func (f folder) load() (settings, error) {
	var s settings
	data, err := os.ReadFile(f.path("server.json"))
	if err != nil {
		return s, err
	}
	return s, json.Unmarshal(data, &s)
}

// prepare chooses the program and the port, and records them.
func (f folder) prepare(ctx context.Context, log *slog.Logger) (program string, s settings, err error) {
	if s, err = f.load(); errors.Is(err, fs.ErrNotExist) {
		s.Password = rand.Text()
	} else if err != nil {
		return "", s, fmt.Errorf("read %s: %w", f.path("server.json"), err)
	}
	if program, s.Series, err = findProgram(ctx, s.Series, log); err != nil {
		return "", s, err
	}
	listener, err := net.Listen("tcp", s.address())
	if err != nil { // the old port was taken in the meantime
		if listener, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
			return "", s, err
		}
	}
	s.Port = listener.Addr().(*net.TCPAddr).Port
	data, _ := json.Marshal(s) // cannot fail
	return program, s, errors.Join(
		listener.Close(),
		os.WriteFile(f.path("key"), []byte(rand.Text()), 0o600),
		os.WriteFile(f.path("server.new"), data, 0o600),
		os.Rename(f.path("server.new"), f.path("server.json")))
}

var seriesPattern = regexp.MustCompile(`db version v(\d+\.\d+)`)

// findProgram returns a mongod of the series that wrote the data, if any did.
func findProgram(ctx context.Context, wanted string, log *slog.Logger) (program, series string, err error) {
	if program, series, err = onPath(ctx); err != nil || program != "" && (wanted == "" || wanted == series) {
		return program, series, err
	} else if program != "" {
		log.InfoContext(ctx, "the mongod on PATH is not of the series that wrote the data folder", "needed", wanted)
	}
	program, err = packaged(wanted).Install(ctx, log)
	return program, cmp.Or(wanted, defaultSeries), err
}

func packaged(series string) tool.Program {
	return tool.Program{Name: "mongod", Package: "mongodb=" + cmp.Or(series, defaultSeries)}
}

// stopLeftover ends a server whose owner was killed. mongod holds a lock on the
// file with its process id for as long as it lives, so the id cannot be stale.
func (f folder) stopLeftover(ctx context.Context) error {
	lock := flock.New(f.path("db", "mongod.lock"), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	if free, err := lock.TryRLock(); free || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	text, err := os.ReadFile(lock.Path())
	if err != nil {
		return err
	}
	if pid, err := strconv.Atoi(strings.TrimSpace(string(text))); err == nil { // empty once it is stopping
		if err := syscall.Kill(pid, syscall.SIGTERM); err != nil {
			return fmt.Errorf("stop the mongod that was left running as process %d: %w", pid, err)
		}
	}
	_, err = lock.TryRLockContext(ctx, 50*time.Millisecond)
	return err
}
