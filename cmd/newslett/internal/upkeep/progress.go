package upkeep

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// progress goes to standard error: a bar on a terminal, and else a line now and then.
type progress struct {
	doing          string
	bar            *progressbar.ProgressBar
	started, shown time.Time
}

func newProgress(doing string, inBytes bool) *progress {
	p := &progress{doing: doing, started: time.Now()}
	if term.IsTerminal(int(os.Stderr.Fd())) {
		p.bar = progressbar.NewOptions64(1, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetDescription(doing),
			progressbar.OptionShowBytes(inBytes), progressbar.OptionShowCount(), progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionFullWidth())
	}
	return p
}

func (p *progress) report(done, total int64) {
	total = max(total, done+1) // it is an estimate, and only end may say that all is done
	if p.bar != nil {
		p.bar.ChangeMax64(total)
		_ = p.bar.Set64(done) // a closed terminal must not end the work
	} else if time.Since(p.shown) > 5*time.Second {
		fmt.Fprintf(os.Stderr, "%s: %d%%\n", p.doing, 100*done/total)
		p.shown = time.Now()
	}
}

// end says how it went. An interruption is a failure, so that no script goes on as if the work were done.
func (p *progress) end(err error, success string) error {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
	if errors.Is(err, context.Canceled) || errors.Is(err, os.ErrClosed) { // the latter is how a wait for input ends
		return errors.New(p.doing + " was interrupted, and is not complete")
	} else if err == nil {
		fmt.Fprintf(os.Stderr, "%s in %v.\n", success, time.Since(p.started).Round(10*time.Millisecond))
	}
	return err
}
