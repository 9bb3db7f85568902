//go:build !js

package main

import (
	"context"
	"fmt"
	"regexp"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/internal/chromium"
)

// canvasSpy keeps, in painted, where the last frame put each text on the canvas.
// It also spaces the frames out and drops their halos, since painting without a GPU is most of what a test costs.
const canvasSpy = `{
	const nextFrame = requestAnimationFrame;
	window.requestAnimationFrame = (draw) => setTimeout(() => nextFrame(draw), 50);
	const context = CanvasRenderingContext2D.prototype, { clearRect, fillText } = context;
	Object.defineProperty(context, "shadowBlur", { set() {} });
	window.painted = [];
	context.clearRect = function (...args) {
		if (this.canvas.id === "screen") painted = [];
		clearRect.apply(this, args);
	};
	context.fillText = function (text, x, y) {
		painted.push({ text, x, y, align: this.textAlign });
		fillText.call(this, text, x, y);
	};
	window.label = (name) => painted.find((p) => p.text === name);
	window.nameTag = (name) => painted.find((p) => p.text === name && p.align === "center");
	window.score = (name) => painted[painted.findIndex((p, i) => p.text === name && /^\d+ +\d+$/.test(painted[i + 1]?.text)) + 1].text;
}`

func startChromium(t *testing.T) context.Context {
	if testing.Short() {
		t.Skip("a browser plays in real time")
	}
	return chromium.Start(t, chromedp.Flag("process-per-site", true)) // so that tabs share the compiled client
}

// mayFail matches the requests that may be refused, or meet a stopped server. The page handles that, but the browser logs it.
var mayFail = regexp.MustCompile(`oyako\.lobby\.v1\.Lobby|/seat/|/recordings\.json`)

// tab is one visitor's browser tab. Any error on its console fails the test.
type tab struct {
	ctx context.Context
	t   *testing.T
}

func openTab(chromium context.Context, t *testing.T, url string) tab {
	ctx, closeTab := chromedp.NewContext(chromium, chromedp.WithNewWindow(true))
	console := chromedp.Console(ctx)
	var listening sync.WaitGroup
	listening.Go(func() {
		for message, err := range console {
			refusal := mayFail.MatchString(message.URL)
			if err == nil && !refusal && (message.Type == chromedp.ConsoleError || message.Type == chromedp.ConsoleException) {
				t.Errorf("on the console: %v", message)
			}
		}
	})
	t.Cleanup(func() {
		closeTab()
		listening.Wait()
	})
	b := tab{ctx, t}
	_, err := chromedp.Call(ctx, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: canvasSpy})
	require.NoError(t, err)
	b.do(chromedp.EmulateViewport(920, 560), chromedp.Navigate(url))
	b.until(`document.querySelector("#games input")`)
	return b
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, testTimeout)
	defer cancel()
	require.NoError(b.t, chromedp.Do(ctx, steps...))
}

func (b tab) click(selector string) {
	b.t.Helper()
	b.untilVisible(selector)
	b.do(chromedp.Click(chromedp.CSS(selector)))
}

// press gives a control the keyboard, and presses keys.
func (b tab) press(selector, keys string) {
	b.t.Helper()
	b.untilVisible(selector)
	b.do(chromedp.Focus(chromedp.CSS(selector)), chromedp.KeyEvent(keys))
}

// untilVisible waits for what chromedp does not: a control with "visibility: hidden", as the footer's are until just after the first frame.
func (b tab) untilVisible(selector string) {
	b.t.Helper()
	b.until(`document.querySelector(%q).checkVisibility({ visibilityProperty: true })`, selector)
}

// until waits for an expression to be true, and tolerates one that throws meanwhile, as for a label that is yet to be painted.
// Its arguments are formatted as by fmt.
func (b tab) until(expression string, args ...any) {
	b.t.Helper()
	expression = fmt.Sprintf(expression, args...)
	_, err := chromedp.Run(b.ctx, chromedp.Poll[bool]("(() => { try { return Boolean("+expression+") } catch { return false } })()",
		chromedp.WithPollingInterval(20*time.Millisecond), chromedp.WithPollingTimeout(time.Minute)))
	if err != nil {
		state, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string]("JSON.stringify([document.body.innerText, painted])"))
		require.NoError(b.t, err, "waiting for %s in %s", expression, state)
	}
}

func (b tab) shows(selector, text string) {
	b.t.Helper()
	b.until(`document.querySelector(%q)?.checkVisibility() && document.querySelector(%[1]q).textContent === %q`, selector, text)
}

type point struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
}

// label returns where a text is first painted.
func (b tab) label(text string) point { return b.find("label", text) }

// nameTag returns where a name floats over its player.
func (b tab) nameTag(name string) point { return b.find("nameTag", name) }

// find waits until a function of canvasSpy finds a text.
func (b tab) find(function, text string) point {
	b.t.Helper()
	p, err := chromedp.Run(b.ctx, chromedp.Poll[point](fmt.Sprintf("%s(%q)", function, text)))
	require.NoError(b.t, err)
	return p
}

func (b tab) key(event input.DispatchKeyEventType, code string) {
	_, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: event, Code: code})
	require.NoError(b.t, err)
}

func (b tab) window(state browser.WindowState) {
	w, err := chromedp.Call(b.ctx, browser.GetWindowForTarget, browser.GetWindowForTargetParams{})
	require.NoError(b.t, err)
	_, err = chromedp.Call(b.ctx, browser.SetWindowBounds, browser.SetWindowBoundsParams{WindowID: w.WindowID, Bounds: &browser.Bounds{WindowState: state}})
	require.NoError(b.t, err)
}
