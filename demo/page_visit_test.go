//go:build !js

package main

import (
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// holdAnswer keeps the answer to the page's next request for a URL back, until release is called.
const holdAnswer = `{
	const original = fetch;
	window.release = undefined;
	window.fetch = async (url, options) => {
		if (!url.includes(%q)) return original(url, options);
		window.fetch = original;
		const response = await original(url, options);
		await new Promise((resolve) => (window.release = resolve));
		return response;
	};
}`

func TestEnteringAndLeavingARoom(t *testing.T) {
	h := hostPage(t, "")

	t.Run("Back leads to the home page and frees the seat, and Forward joins again", func(t *testing.T) {
		code := h.newRoom(t, "coop")
		b := h.open(t, "?name=Ann&room="+code)
		b.click("#play")
		b.untilPhase("playing")
		b.runScript("history.back()")
		b.shows("#play", "Play")
		b.untilSeated(code, 0)
		assert.NotContains(t, b.text("location.search"), code)

		b.runScript("history.forward()")
		b.untilPhase("playing")
		assert.Equal(t, code, b.roomCode())
		entries := b.text("String(history.length)")
		b.backToLobby()
		b.untilSeated(code, 0)
		b.click("#play")
		b.untilPhase("playing")
		assert.Equal(t, entries, b.text("String(history.length)"), "matches do not pile up in the history")
	})

	t.Run("a reload returns to the same player, and a copy of the tab is another", func(t *testing.T) {
		code := h.newRoom(t, "football")
		b := h.open(t, "?room="+code)
		b.paste("#name", "Reloader")
		b.click("#play")
		h.server.waitForLine("joined .*name=Reloader")
		b.untilPhase("playing")
		b.do(chromedp.Reload())
		require.Equal(t, "returned", h.server.waitForLine(`(joined|left|returned) .*name=Reloader`))
		b.until(`label("Reloader") && document.body.dataset.phase === "playing"`)
		b.untilSeated(code, 1)

		// A browser gives a duplicated tab the same history and session storage.
		duplicate := h.open(t, "")
		duplicate.runScript(`Object.assign(sessionStorage, %s), history.pushState(%s, "")`, b.text("JSON.stringify(sessionStorage)"), b.text("JSON.stringify(history.state)"))
		duplicate.do(chromedp.Reload())
		require.Equal(t, "joined", h.server.waitForLine(`(joined|left|returned) .*name=Reloader`))
		b.untilSeated(code, 2)

		duplicate.do(chromedp.Navigate("about:blank"))
		b.untilSeated(code, 1)
		b.backToLobby()
		assert.Equal(t, "Reloader", b.text(`document.querySelector("#name").value`))
	})

	t.Run("a cancelled join stays cancelled, also beside a later one", func(t *testing.T) {
		cancelled, wanted := h.newRoom(t, "arena"), h.newRoom(t, "platformer")
		b := h.open(t, "?name=Ann")
		for _, button := range []string{"#cancel", "#back"} {
			b.runScript(holdAnswer, "JoinRoom")
			b.paste("#code", cancelled)
			b.click("#play")
			b.until("release")
			b.untilSeated(cancelled, 1)
			b.click(button)
			b.untilPhase("home")
			if button == "#back" {
				b.paste("#code", wanted)
				b.click("#play")
				b.untilPhase("playing")
			}
			before := b.text("document.body.dataset.phase + location.search")
			b.runScript("release()")
			b.untilSeated(cancelled, 0)
			assert.Equal(t, before, b.text("document.body.dataset.phase + location.search"))
		}
		assert.Equal(t, wanted, b.roomCode())
	})

	t.Run("pong's bot gives way to a friend", func(t *testing.T) {
		code := h.newRoom(t, "pong")
		ann := h.open(t, "?name=Ann&room="+code)
		ann.click("#play")
		ann.until(`label("Miso bot")`)
		h.open(t, "?name=Bob&room="+code).click("#play")
		ann.until(`label("Ann") && label("Bob") && !label("Miso bot")`)
	})
}
