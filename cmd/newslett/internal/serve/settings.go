package serve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/newslett/newslett/community"
	contentinquiry "github.com/newslett/newslett/content-inquiry"
	feedconsumer "github.com/newslett/newslett/feed-consumer"
	"github.com/newslett/newslett/notifier"
	"github.com/newslett/newslett/pkg/auth"
	"github.com/newslett/newslett/pkg/format"
	"github.com/newslett/newslett/pkg/mongod"
	"github.com/newslett/newslett/pkg/store"
	"github.com/newslett/newslett/web"
)

// Version is that of this build.
type Version string

// Settings is everything that a server can be told.
type Settings struct {
	Storage
	Listen        string `default:"127.0.0.1:3003" help:"Address of the HTTP API."`
	PubsubListen  string `default:"127.0.0.1:9000" help:"Address of the channels' TCP port, or off."`
	PublishListen string `default:"127.0.0.1:9080" help:"Address of the notifier's own HTTP port, or off."`
	ReaderListen  string `default:"127.0.0.1:1215" help:"Address of the reader socket, or off."`
	MaxBodyBytes  int64  `default:"1048576" help:"Largest JSON body or WebSocket frame."`
	Logging
	Access `embed:"" group:"access"`

	Feeds     feedconsumer.Config   `embed:"" group:"feed-consumer"`
	Inquiry   contentinquiry.Config `embed:"" group:"content-inquiry"`
	Notifier  notifier.Config       `embed:"" group:"notifier"`
	Community community.Config      `embed:"" group:"community"`
	Web       web.Config            `embed:"" group:"web"`
}

// Validate is called by the flag parser.
func (s *Settings) Validate(parsed *kong.Context) error {
	for _, flag := range parsed.Flags() { // every number is a limit, and zero would refuse everything
		if flag.Target.CanInt() && flag.Name != "log-level" && flag.Target.Int() <= 0 {
			return fmt.Errorf("--%s must be more than zero", flag.Name)
		}
	}
	if err := s.check(); err != nil {
		return err
	}
	for _, address := range []*string{&s.PubsubListen, &s.PublishListen, &s.ReaderListen} {
		if strings.HasPrefix(*address, ":") {
			*address = "127.0.0.1" + *address
		}
	}
	if s.PublicURL != "" && s.TLSCert == "" { // passwords and tokens would cross them in the clear
		s.PubsubListen, s.ReaderListen = off, off
	}
	for setting, address := range s.Ports() {
		if err := s.checkListen(setting, address); err != nil {
			return err
		}
	}
	return nil
}

const off = "off"

// The settings that name a port.
const (
	APIPort     = "NEWSLETT_LISTEN"
	pubsubPort  = "NEWSLETT_PUBSUB_LISTEN"
	publishPort = "NEWSLETT_PUBLISH_LISTEN"
	readerPort  = "NEWSLETT_READER_LISTEN"
)

// Ports returns the addresses to listen on, by their settings.
func (s *Settings) Ports() map[string]string {
	ports := map[string]string{APIPort: s.Listen, pubsubPort: s.PubsubListen, publishPort: s.PublishListen, readerPort: s.ReaderListen}
	maps.DeleteFunc(ports, func(setting, address string) bool { return address == off && setting != APIPort })
	return ports
}

func (s *Settings) checkListen(setting, address string) error {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		return fmt.Errorf("%s must be a host and a port, such as 127.0.0.1:3003", setting)
	}
	if !auth.IsLoopback(host) && s.PublicURL == "" && !s.PrivateNetwork {
		return fmt.Errorf("%s=%s is beyond loopback, where local mode would make everybody the operator; "+
			"listen on 127.0.0.1, or set NEWSLETT_PUBLIC_URL", setting, address)
	}
	return nil
}

// Listen opens a port, or says which setting moves it.
func Listen(setting, address string) (net.Listener, error) {
	listener, err := net.Listen("tcp", address)
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("%s is already in use; stop what is listening there, or set %s to another address", address, setting)
	}
	return listener, err
}

// Storage says where the data is.
type Storage struct {
	Data     string `default:"${data}" type:"path" help:"The data folder."`
	MongoURI string `help:"A MongoDB replica set. Without one, a private server runs in the data folder."`
	MongoDB  string `default:"newslett" help:"The name of the database."`
}

// DefaultData returns the user's data folder. start.sh has the same rule.
func DefaultData() string {
	home, _ := os.UserHomeDir() // without one, the folder is below the current one
	return filepath.Join(cmp.Or(os.Getenv("XDG_DATA_HOME"), filepath.Join(home, ".local", "share")), "newslett")
}

// Start returns the address of MongoDB, having started the private one if need be.
func (s *Storage) Start(ctx context.Context, log *slog.Logger) (uri string, stop func(), err error) {
	if s.MongoURI != "" {
		return s.MongoURI, func() {}, nil
	}
	private, err := mongod.Start(ctx, s.Data, log)
	if err != nil {
		return "", nil, err
	}
	return private.URI, private.Stop, nil
}

// open returns the store, in the format of this build.
func (s *Storage) open(ctx context.Context, log *slog.Logger) (*store.Store, func(), error) {
	uri, stop, err := s.Start(ctx, log)
	if err != nil {
		return nil, nil, err
	}
	opened, err := store.Open(ctx, uri, s.MongoDB, log)
	if err != nil {
		stop()
		return nil, nil, err
	}
	closeStore := func() { opened.Close(); stop() }
	if err := format.Open(ctx, opened, log); err != nil {
		closeStore()
		return nil, nil, err
	}
	return opened, closeStore, nil
}

// Logging says what goes to standard error.
type Logging struct {
	LogLevel  slog.Level `default:"info" help:"debug, info, warn or error."`
	LogFormat string     `default:"text" enum:"text,json" help:"text or json."`
}

// Logger returns the process's logger.
func (l Logging) Logger() *slog.Logger {
	options := &slog.HandlerOptions{Level: l.LogLevel}
	if l.LogFormat == "json" {
		return slog.New(slog.NewJSONHandler(os.Stderr, options))
	}
	return slog.New(slog.NewTextHandler(os.Stderr, options))
}
