package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/newslett/newslett/e2e/harness"
	"github.com/newslett/newslett/pkg/auth"
	"github.com/newslett/newslett/pkg/storetest"
)

// browser is a Chromium of its own, so with cookies of its own. Any error in its console fails the test.
type browser struct {
	t    *testing.T
	ctx  context.Context
	site string

	mu     sync.Mutex
	errors []string
}

func newBrowser(n *newslett) *browser {
	t := n.t
	chromium, err := harness.Chromium()
	if err != nil && os.Getenv("CI") == "" {
		t.Skipf("skipped: %v", err)
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(must(chromium, err)), chromedp.DisableGPU,
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("disable-component-update", true), chromedp.Flag("hide-scrollbars", true),
		// Neither the browser itself nor a link in a page may reach beyond the test's servers.
		chromedp.Flag("no-proxy-server", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"))
	allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, _ := chromedp.NewContext(allocator)
	b := &browser{t: t, ctx: ctx, site: n.Server}
	t.Cleanup(func() {
		b.mu.Lock()
		for _, message := range b.errors {
			t.Errorf("in the console: %s", message)
		}
		b.mu.Unlock()
		stop()
	})
	storetest.Must(t, chromedp.Do(ctx))
	messages, dialogs := chromedp.Console(ctx), chromedp.Events(ctx, page.JavascriptDialogOpening)
	go func() {
		for m, err := range messages {
			if err == nil && (m.Type == chromedp.ConsoleError || m.IsException()) {
				b.note(m.Text + " at " + m.URL)
			}
		}
	}()
	go func() {
		for dialog, err := range dialogs {
			if err == nil && dialog.Type != page.DialogTypeConfirm {
				b.note("a dialog says " + dialog.Message)
			}
			_, _ = chromedp.Call(ctx, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{Accept: true})
		}
	}()
	b.look(desktop, "light")
	return b
}

func (b *browser) note(message string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.errors = append(b.errors, message)
}

// expectRefusal takes the one line that Chromium logs for an answer with this status.
func (b *browser) expectRefusal(status int) {
	b.t.Helper()
	eventually(b.t, fmt.Sprint("the console notes a ", status), func() bool {
		b.mu.Lock()
		defer b.mu.Unlock()
		at := slices.IndexFunc(b.errors, func(message string) bool { return strings.Contains(message, fmt.Sprint("status of ", status)) })
		if at >= 0 {
			b.errors = slices.Delete(b.errors, at, at+1)
		}
		return at >= 0
	})
}

// expectOutage takes what Chromium logs while nginx answers 503.
func (b *browser) expectOutage() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.errors = slices.DeleteFunc(b.errors, func(message string) bool { return strings.Contains(message, " 503") })
}

const patience = 45 * time.Second

func (b *browser) do(actions ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	storetest.Must(b.t, chromedp.Do(ctx, actions...))
}

// evaluate runs a function's body, in which $0, $1… are the arguments.
func evaluate[T any](b *browser, body string, arguments ...any) (T, error) {
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	script := fmt.Sprintf("(async ($0, $1) => {%s})(...%s)", body, must(json.Marshal(append(arguments, nil))))
	return chromedp.Run(ctx, chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise))
}

// until waits for a function's body to return true, across any page that is loading.
func (b *browser) until(body string, arguments ...any) {
	b.t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(25 * time.Millisecond) {
		holds, err := evaluate[bool](b, `if (document.readyState !== "complete" || document.querySelector("form[aria-busy]")) return false;`+body, arguments...)
		if holds {
			return
		} else if time.Now().After(deadline) {
			text, _ := evaluate[string](b, `return location.href + "\n" + document.body.innerText`)
			b.t.Fatalf("never true (%v): %s with %q, at %.1500s", err, body, arguments, text)
		}
	}
}

func (b *browser) open(path string) {
	b.t.Helper()
	b.do(chromedp.Navigate(b.site + path))
}

func (b *browser) signInAs(n *newslett) *browser {
	must(chromedp.Call(b.ctx, network.SetCookie, network.SetCookieParams{Name: auth.Cookie, Value: n.Token, URL: b.site}))
	return b
}

// sees waits until an element shows a text.
func (b *browser) sees(selector, text string) {
	b.t.Helper()
	b.until(`return [...document.querySelectorAll($0)].some(e => e.checkVisibility() && e.innerText.toLowerCase().includes($1.toLowerCase()))`, selector, text)
}

func (b *browser) lacks(selector, text string) {
	b.t.Helper()
	b.until(`return ![...document.querySelectorAll($0)].some(e => e.checkVisibility() && e.innerText.includes($1))`, selector, text)
}

func (b *browser) isAt(pathAndQuery string) {
	b.t.Helper()
	b.until(`return location.pathname + location.search === $0`, pathAndQuery)
}

func (b *browser) value(selector string) string {
	return must(evaluate[string](b, `return document.querySelector($0).value`, selector))
}

// click uses the mouse, on the first visible element whose text or label starts so, once nothing covers it.
func (b *browser) click(selector, text string) {
	b.t.Helper()
	b.until(`const e = [...document.querySelectorAll($0)].find(e => e.checkVisibility({visibilityProperty: true}) && !e.matches(".unseen") &&
			[e.innerText, e.ariaLabel].some(name => name?.trim().toLowerCase().startsWith($1.toLowerCase())));
		e?.scrollIntoView({block: "nearest", inline: "nearest"});
		const box = e?.getClientRects()[0];
		window.spot = box && [box.x + box.width / 2, box.y + box.height / 2];
		return !!box && e.contains(document.elementFromPoint(...spot))`, selector, text)
	spot := must(evaluate[[2]float64](b, `return spot`))
	b.do(chromedp.MouseClickXY(spot[0], spot[1]))
}

func (b *browser) press(text string) {
	b.t.Helper()
	b.click("button, a", text)
}

// fill types over what a field holds. A \r at the end is Enter.
func (b *browser) fill(selector, text string) {
	b.t.Helper()
	b.until(`const e = document.querySelector($0); e?.focus(); e?.select(); return !!e && document.activeElement === e`, selector)
	b.do(chromedp.KeyEvent(text))
}

// set is for the fields that cannot simply be typed in.
func (b *browser) set(selector, value string) {
	b.t.Helper()
	b.until(`const e = document.querySelector($0); e.value = $1;
		for (const type of ["input", "change"]) e.dispatchEvent(new Event(type, {bubbles: true}));
		return e.value === $1`, selector, value)
}

func (b *browser) upload(path string) {
	b.t.Helper()
	b.do(chromedp.SetUploadFiles(chromedp.CSS("[type=file]"), []string{path}))
}

type screen struct {
	name          string
	width, height int64
}

var desktop, phone = screen{"desktop", 1280, 800}, screen{"phone", 375, 740}

func (b *browser) look(s screen, scheme string) {
	b.do(chromedp.EmulateViewport(s.width, s.height))
	must(chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}}))
}

var axe = sync.OnceValue(func() string {
	return string(must(os.ReadFile(filepath.Join(must(harness.NodeModules(context.Background())), "axe-core", "axe.min.js"))))
})

// audit fails for anything that axe-core finds serious, and for a page wider than the window.
func (b *browser) audit(name string) {
	b.t.Helper()
	b.until(`return !document.querySelector(".htmx-request")`)
	if !must(evaluate[bool](b, `return "axe" in window`)) {
		b.do(chromedp.Evaluate[chromedp.Void](axe()))
	}
	for _, finding := range must(evaluate[[]string](b, `
		const {violations} = await axe.run({preload: false, resultTypes: ["violations"]});
		const found = violations.filter(v => ["serious", "critical"].includes(v.impact)).map(v => v.id + ": " + v.nodes[0].html + "\n" + v.nodes[0].failureSummary);
		return document.documentElement.scrollWidth > innerWidth ? [...found, "it scrolls sideways"] : found`)) {
		b.t.Errorf("%s: %s", name, finding)
	}
}

// inspect audits a page on a phone in the dark and on a desktop in the light.
// If SCREENSHOTS names a folder, it audits the other two ways too, and saves all four.
func (b *browser) inspect(name string) {
	b.t.Helper()
	folder := os.Getenv("SCREENSHOTS")
	for _, s := range []screen{phone, desktop} {
		for _, scheme := range []string{"dark", "light"} {
			if folder == "" && (s == phone) != (scheme == "dark") {
				continue
			}
			b.look(s, scheme)
			view := name + "-" + s.name + "-" + scheme
			if b.audit(view); folder != "" {
				b.do(chromedp.EmulateViewport(s.width, min(1500, must(evaluate[int64](b, `return document.documentElement.scrollHeight`)))))
				storetest.Must(b.t, os.WriteFile(filepath.Join(folder, view+".png"), must(chromedp.Run(b.ctx, chromedp.CaptureScreenshot())), 0o644))
				b.look(s, scheme)
			}
		}
	}
}
