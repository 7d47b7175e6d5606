package live

import (
	"context"
	"fmt"
	"io"
	"sync"

	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/auth"
	"github.com/newslett/newslett/pkg/index"
	"github.com/newslett/newslett/pkg/query"
)

// Printer writes the links that match one query to the process's output.
type Printer struct {
	session *Session
	out     io.Writer

	mu      sync.Mutex
	current *Subscription
}

// NewPrinter returns a printer with no query.
func NewPrinter(hub *Hub, out io.Writer) *Printer {
	p := &Printer{out: out}
	p.session = hub.Open(auth.Operator, p, func(err error) { hub.log.Error("print matches", "err", err) })
	return p
}

// Run stops the printing when ctx ends.
func (p *Printer) Run(ctx context.Context) {
	<-ctx.Done()
	p.session.Close()
}

// Replace makes q the query, from the first article on.
func (p *Printer) Replace(ctx context.Context, q *query.Query) error {
	after, err := p.session.hub.Start(ctx, "")
	if err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.current != nil {
		p.session.Unsubscribe(p.current)
	}
	p.session.hub.log.InfoContext(ctx, "printing matches", "query", q.String())
	p.current = &Subscription{Query: q}
	p.session.Subscribe(p.current, after)
	return nil
}

func (p *Printer) Match(a *article.Article, _ *index.Labels, _ []*Subscription) error {
	_, err := fmt.Fprintln(p.out, Link(a))
	return err
}

func (p *Printer) Live(*Subscription, article.ID) error { return nil }

func (p *Printer) Flush() error { return nil }

// Link returns what stands for an article where only its link is sent. An
// imported article may have none, and is then found on this server.
func Link(a *article.Article) string {
	if a.Link == "" {
		return fmt.Sprintf("%s/articles/%d", api.Prefix, a.ID)
	}
	return a.Link
}
