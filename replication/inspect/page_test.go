//go:build !js

package inspect

import (
	"context"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/chromium"
)

var screenshots = flag.String("screenshots", "", "a folder for a picture of each of the inspector's tabs")

const markupName = `<img src=x onerror=alert(1)>"'&amp;</script>`

// A tab fails the test on any error on its console.
type tab struct {
	ctx context.Context
	t   *testing.T
}

func openTab(t *testing.T) tab {
	if testing.Short() {
		t.Skip("it starts a browser")
	}
	var listening sync.WaitGroup
	t.Cleanup(listening.Wait) // once the browser has gone
	ctx := chromium.Start(t)
	console := chromedp.Console(ctx)
	listening.Go(func() {
		for message, err := range console {
			if err == nil && (message.Type == chromedp.ConsoleError || message.Type == chromedp.ConsoleException) {
				t.Errorf("on the console: %v", message)
			}
		}
	})
	return tab{ctx, t}
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, time.Minute)
	defer cancel()
	require.NoError(b.t, chromedp.Do(ctx, steps...))
}

func (b tab) click(selector string) { b.do(chromedp.Click(chromedp.CSS(selector))) }

func (b tab) until(expression string) {
	b.t.Helper()
	_, err := chromedp.Run(b.ctx, chromedp.Poll[bool](expression, chromedp.WithPollingInterval(20*time.Millisecond), chromedp.WithPollingTimeout(time.Minute)))
	if err != nil {
		text, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string]("document.body.innerText"))
		require.NoError(b.t, err, "waiting for %s in %s", expression, text)
	}
}

// shows waits for texts inside an element, none of which may have become markup.
func (b tab) shows(selector string, texts ...string) {
	b.t.Helper()
	for _, text := range texts {
		b.until(fmt.Sprintf(`document.querySelector(%q).textContent.includes(%q) && !document.querySelector("img")`, selector, text))
	}
}

func (b tab) screenshot(name string) {
	if *screenshots != "" {
		picture, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
		require.NoError(b.t, err)
		require.NoError(b.t, os.WriteFile(filepath.Join(*screenshots, name+".png"), picture, 0o600))
	}
}

// keepPlaying runs a match on a goroutine of its own, at about its real pace, until the test ends.
func (g *testGame) keepPlaying(t *testing.T) {
	var playing sync.WaitGroup
	t.Cleanup(playing.Wait)
	playing.Go(func() {
		for pace := time.Tick(20 * time.Millisecond); t.Context().Err() == nil; <-pace {
			g.Run(20 * time.Millisecond)
		}
	})
}

func TestThePageInChromium(t *testing.T) {
	b, g, h := openTab(t), newTestGame(), new(Handler)
	g.AddClientSystem(g.writeServerState)
	g.AddSystem(func(t *ecs.Tick) {
		if t.Number()%600 == 0 {
			g.readWallClock(t)
		}
	})
	h.Add("test game", g.startMatch(t, slow))
	a, rival := g.joinPlayer("Ann", checked), g.joinPlayer(markupName, nil)
	h.Add(markupName, rival.Inspector)
	g.joinPlayer("Cy", nil).Leave()
	g.life.SetValue(a.serverEntry, Life{Points: 130, Motto: "<img src=x>", Foe: rival.serverEntry.Entity()})
	g.Run(20 * time.Second)
	rival.Conn.SetConditions(lossy)
	g.Run(25 * time.Second)
	g.keepPlaying(t)
	mux := http.NewServeMux()
	mux.Handle("/debug/oyako/", h)
	server := httptest.NewServer(mux)
	defer server.Close()
	defer b.do(chromedp.Navigate("about:blank"))

	b.do(chromedp.EmulateViewport(1280, 720), chromedp.Navigate(server.URL+"/debug/oyako"))
	b.shows("#rooms", "test game", markupName)
	b.shows("#view", "Ann", markupName, "left")
	b.until(`document.querySelectorAll("polyline").length === 12 && document.querySelector("polyline").points.length > 80`)
	b.screenshot("peers")
	for _, want := range [][]string{
		{"bytes", "Body.Pos.X", "Keys.Move.Y", "acks"},
		{"ranges", "Life.Points0 to 130"},
		{"corrections", "inspect.(*testGame).writeServerState", "is not repeatable", "Body.Fuel"},
		{"time", "capture", "inspect.(*testGame).move"},
		{"entities", markupName, "Ann #1"},
	} {
		b.click(`#tabs a[href*="tab=` + want[0] + `"]`)
		b.shows("#view", want[1:]...)
		b.screenshot(want[0])
	}
	b.click(`#view a[href*="open=1048576"]`)
	b.shows("#view", `"<img src=x>"`, fmt.Sprint("entity ", 1048577))
	b.screenshot("entity")
	b.do(chromedp.SendKeys(chromedp.CSS("#find"), "onerror life"))
	b.shows("#view", "Entities (1)", markupName)
	b.click("#rooms a:last-child")
	b.shows("#title", markupName)
}
