package serve

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/newslett/newslett/pkg/auth"
	"github.com/newslett/newslett/pkg/store"
)

// Access is the settings of who may reach the server, and how.
type Access struct {
	PublicURL            string        `help:"The address under which others reach this server. Setting it turns local mode off."`
	LocalURL             string        `help:"In local mode behind nginx, the address of nginx, for links in messages."`
	AllowOrigins         []string      `placeholder:"ORIGIN" help:"Other sites whose pages may call the API, with a token."`
	AllowNetworks        []network     `placeholder:"CIDR" help:"Private ranges that members' feeds, links and redirects may reach."`
	TrustedProxies       []network     `placeholder:"CIDR" help:"Proxies whose X-Forwarded-For is believed."`
	TLSCert              string        `help:"A certificate file, which makes the TCP ports speak TLS."`
	TLSKey               string        `help:"The certificate's key file."`
	SessionIdle          time.Duration `default:"1h" help:"How long a session lasts without activity."`
	MaxRequestRate       int           `default:"6000" help:"In public mode, the most requests a minute from one address."`
	MaxClientConnections int           `default:"256" help:"In public mode, the most connections to the TCP ports from one address."`
	MaxMemberStreams     int           `default:"200" help:"Most open streams that a member can have on one process."`
	PrivateNetwork       bool          `help:"Allow listening beyond loopback in local mode, on a network that only Newslett's own containers share."`
	BehindNginx          bool          `help:"Every request to the API's port comes through Newslett's own nginx."`
	ProxyProtocol        bool          `help:"Every connection to the other three ports starts with the PROXY line that nginx sends."`

	publicURL *url.URL
}

// network is a range of addresses, or a single one.
type network netip.Prefix

func (n *network) UnmarshalText(text []byte) error {
	written := strings.TrimSpace(string(text))
	prefix, err := netip.ParsePrefix(written)
	if address, notOne := netip.ParseAddr(written); notOne == nil {
		prefix, err = address.Prefix(address.BitLen())
	}
	*n = network(prefix)
	return err
}

func prefixes(networks []network) (all []netip.Prefix) {
	for _, n := range networks {
		all = append(all, netip.Prefix(n))
	}
	return all
}

func (a *Access) check() (err error) {
	if a.PublicURL != "" {
		if a.publicURL, err = webAddress("NEWSLETT_PUBLIC_URL", a.PublicURL); err != nil {
			return err
		}
	}
	for i, origin := range a.AllowOrigins {
		u, err := webAddress("each of NEWSLETT_ALLOW_ORIGINS", origin)
		if err != nil {
			return err
		}
		a.AllowOrigins[i] = auth.OriginOf(u)
	}
	if a.TLSCert != "" || a.TLSKey != "" {
		if _, err := a.certificate(nil); err != nil {
			return fmt.Errorf("NEWSLETT_TLS_CERT and NEWSLETT_TLS_KEY: %w", err)
		}
	}
	return nil
}

func webAddress(setting, text string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(text))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" {
		return nil, errors.New(setting + " must be a URL such as https://news.example.com")
	}
	return u, nil
}

// certificate reads the files for each connection, so that a renewal needs no restart.
func (a *Access) certificate(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	pair, err := tls.LoadX509KeyPair(a.TLSCert, a.TLSKey)
	return &pair, err
}

// openGuard returns the guard of local mode.
func openGuard(ctx context.Context, db *store.Store, sessionIdle time.Duration) (*auth.Guard, error) {
	credentials, err := auth.OpenCredentials(ctx, db, sessionIdle)
	if err != nil {
		return nil, err
	}
	accounts, err := auth.OpenAccounts(ctx, db, credentials)
	return &auth.Guard{Accounts: accounts, Credentials: credentials}, err
}
