//go:build !js

package main

import (
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
)

func TestAHitOnThePageCountsInCoop(t *testing.T) {
	chromium, server := startChromium(t), start(t, "-addr 127.0.0.1:0 -open=false -bots=false")
	b := openTab(chromium, t, server.waitForLine(`http://\S+`)+"/?game=coop&name=Lancer")
	b.click("#play")
	const hits = `painted[painted.findIndex((p) => p.text === "Lancer") + 1].text` // as the server counts them
	b.until(`label("Lancer") && ` + hits + ` === "0"`)

	b.do(chromedp.MouseClickXY(100, 280))
	b.key(input.DispatchKeyEventTypeKeyDown, "KeyE")
	b.until(hits + ` > 0`)
}
