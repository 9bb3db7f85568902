//go:build !js

package main

import (
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
)

func TestARecordingOnThePage(t *testing.T) {
	h := hostPage(t, "-record "+t.TempDir())
	player := h.open(t, "?game=pong&name=<b>Ann</b>")
	player.click("#play")
	player.until(`label("Miso bot") && label("1")`)
	player.backToLobby()
	h.server.waitForLine("recorded") // as its last player leaves, and long before the room closes

	player.until(`window.row = document.querySelector("#rooms li:has(a)")`)
	assert.Regexp(t, `^Pong\x{2068}<b>Ann</b>\x{2069}\w+ \d+, \d+:\d\d.* · 0:\d\dreplay$`, player.text("row.textContent"))

	b := openTab(h.chromium, t, player.text(`row.querySelector("a").href`))
	b.until(`label("<b>Ann</b>")`)
	b.checkFitsAPhone("replay")
	b.press("#speed", kb.ArrowDown)
	b.until(`document.querySelector("#speed").value === "4"`)
	b.shows("#pause", "restart")
	b.until(`label("<b>Ann</b>") && label("1")`)

	b.press("#speed", kb.ArrowUp+kb.ArrowUp)
	b.press("#pause", " ")
	b.until(`label("<b>Ann</b>") && !label("1") && document.querySelector("#pause").textContent === "pause"`)
	b.runScript("history.back()")
	b.untilPhase("home")
	b.until(`document.querySelector("#rooms a")`)
	b.checkFitsAPhone("rooms")
}
