//go:build !js

package main

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/demo/internal/games"
	"github.com/oyako-net/oyako/demo/internal/room"
)

// The first three to join stand in three corners, and the first has a clear run to the third on its left.
func TestTwoPagesAndABotPlayTheArena(t *testing.T) {
	const hunter, prey = "<img src=x>", "Prey"
	chromium, server := startChromium(t), start(t, "-addr 127.0.0.1:0 -open=false -bots=false")
	url := server.waitForLine(`http://\S+`)
	join := func(name, transport string) tab {
		b := openTab(chromium, t, url+"/?transport="+transport)
		b.do(chromedp.SendKeys(chromedp.CSS("#name"), name))
		b.click("#play")
		b.until(`nameTag(%q) && score(%[1]q) === "0   0"`, name)
		return b
	}

	a := join(hunter, "webtransport")
	awake := joinSleepingBot(t, url)
	a.until(`label(%q)`, room.BotName(0))
	b := join(prey, "websocket")
	a.shows("#transport", "WebTransport")
	b.shows("#transport", "WebSocket")

	// The players start out of each other's sight. Both pages show about 25 pixels to the metre.
	gap := fmt.Sprintf("nameTag(%q).x - nameTag(%q).x", hunter, prey)
	a.until(`label(%q) && !nameTag(%[1]q)`, prey)
	b.until(`label(%q) && !nameTag(%[1]q)`, hunter)
	a.key(input.DispatchKeyEventTypeKeyDown, "KeyA")
	a.until(gap + " < 450")
	a.key(input.DispatchKeyEventTypeKeyUp, "KeyA")
	b.until(gap + " < 450")

	b.window(browser.WindowStateMinimized)
	b.until("document.hidden")
	chest := a.nameTag(hunter).Y + 1.5*25
	a.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, 5, chest), chromedp.MouseEvent(chromedp.MousePressed, 5, chest, chromedp.ButtonLeft))
	a.until(`score(%q) === "1   0"`, hunter)
	a.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseReleased, 5, chest, chromedp.ButtonLeft))
	b.window(browser.WindowStateNormal)
	b.until(`score(%q) === "1   0" && score(%q) === "0   1"`, hunter, prey)

	a.until(`!nameTag(%q)`, room.BotName(0))
	awake.Store(true)
	a.until(`nameTag(%q)`, room.BotName(0)) // it comes to hunt

	a.click("[name=latency]") // its middle is 250 ms
	a.until(`parseInt(document.querySelector("#rtt b").textContent) > 200`)

	server.interrupt()
	a.shows("#why", "The server has shut down.")
	b.shows("#why", "The server has shut down.")
}

func TestEveryGameStartsFromTheFirstPage(t *testing.T) {
	chromium, server := startChromium(t), start(t, "-addr 127.0.0.1:0 -open=false")
	b := openTab(chromium, t, server.waitForLine(`http://\S+`))
	for _, g := range games.All {
		b.click(fmt.Sprintf("#games label:has([value=%s])", g.Name))
		b.shows("#home .controls li", g.Controls[0].Keys+g.Controls[0].Does)
		b.click("#play")
		server.waitForLine("joined game=" + g.Name)
		b.until(`document.body.dataset.phase === "playing" && painted.some((p) => p.text.includes("Miso"))`)
		b.click("#back")
		server.waitForLine("left game=" + g.Name)
		b.until(`painted = []`)
	}
}

// joinSleepingBot joins over UDP with a bot that stands still until it is woken.
func joinSleepingBot(t *testing.T, url string) (awake *atomic.Bool) {
	conn, token, err := destination{address: url, game: "arena"}.dial(t.Context(), room.BotName(0))
	require.NoError(t, err)
	bot, err := room.NewBot(games.Arena, conn, token, 1)
	require.NoError(t, err)
	awake = new(atomic.Bool)
	var playing sync.WaitGroup
	playing.Go(func() {
		for frames := time.Tick(time.Second / 60); t.Context().Err() == nil && err == nil; {
			if awake.Load() {
				err = bot.Play(<-frames)
			} else {
				err = bot.Update(<-frames)
			}
		}
		_ = bot.Close()
	})
	t.Cleanup(playing.Wait)
	return awake
}
