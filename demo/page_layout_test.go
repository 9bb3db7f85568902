//go:build !js

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/demo/internal/games"
)

// overflowing lists the visible elements that reach past the window's sides.
const overflowing = `[...document.body.querySelectorAll("*")].filter((e) => {
	const box = e.getBoundingClientRect();
	return e.checkVisibility() && (box.left < -1 || box.right > %d + 1);
}).map((e) => e.id || e.tagName).join(" ")`

// checkFitsAPhone checks the page on a phone held either way, on a small one, and on a desktop.
// If SCREENSHOTS names a folder, it saves a picture of each there.
func (b tab) checkFitsAPhone(name string) {
	b.t.Helper()
	for _, size := range [][2]int64{{390, 844}, {844, 390}, {320, 568}, {1280, 720}} {
		var options []chromedp.EmulateViewportOption
		if size[0] < 1000 {
			options = append(options, chromedp.EmulateTouch)
		}
		b.do(chromedp.EmulateViewport(size[0], size[1], options...))
		b.until("innerWidth === %d", size[0])
		assert.Empty(b.t, b.text(fmt.Sprintf(overflowing, size[0])), "%s at %v", name, size)
		if b.text("document.body.dataset.phase") != "home" {
			b.until("stage.clientWidth >= 0.6 * innerWidth && stage.clientHeight >= 0.55 * innerHeight")
		}
		if folder := os.Getenv("SCREENSHOTS"); folder != "" {
			b.runScript("painted = []")
			b.until(`painted.length || document.body.dataset.phase === "home"`)
			picture, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
			require.NoError(b.t, err)
			require.NoError(b.t, os.WriteFile(filepath.Join(folder, fmt.Sprintf("page-%s-%d.png", name, size[0])), picture, 0o600))
		}
	}
}

func TestThePagesLayoutAndLesson(t *testing.T) {
	h := hostPage(t, "-bots=false")

	t.Run("all fits a phone, where no keys are listed", func(t *testing.T) {
		b := h.open(t, "?name=Ann&room="+h.newRoom(t, "football"))
		b.checkFitsAPhone("home")
		b.click("#play")
		b.untilPhase("playing")
		b.checkFitsAPhone("lesson")
		b.do(chromedp.EmulateViewport(390, 844, chromedp.EmulateTouch))
		b.until(`!document.querySelector("footer .controls").checkVisibility()`)
	})

	t.Run("each game shows its own switches, and the others are at their defaults", func(t *testing.T) {
		const shown = `[...document.querySelectorAll("#switches label")].filter((l) => l.checkVisibility())`
		b := h.open(t, "?name=Ann")
		for _, g := range games.All {
			if g.Is3D {
				continue // it needs WebGL
			}
			b.click(fmt.Sprintf("#games label:has([value=%s])", g.Name))
			b.click("#play")
			b.untilPhase("playing")
			var want []string
			for _, s := range g.Lesson {
				want = append(want, s.Name+": "+s.Effect)
			}
			got := b.text(shown + `.map((l) => l.querySelector("input").name + ": " + l.querySelector("small").textContent).join("\n")`)
			assert.ElementsMatch(t, want, strings.Split(got, "\n"))
			b.until(`[...document.querySelectorAll("#switches [hidden] input")].every((i) => i.checked === i.defaultChecked)`)
			b.runScript(shown + `.forEach((l) => l.click())`)
			b.backToLobby()
		}
	})

	t.Run("each line of a graph has a name, a color and a unit", func(t *testing.T) {
		b := h.open(t, "?game=pong")
		b.click("#play")
		b.until(`document.querySelector("#traffic b").textContent`)
		const legends = `[...document.querySelectorAll("figcaption span, .scale")].map((e) => e.textContent).join("|")`
		assert.Regexp(t, `^Round trip \d+ ms\|\d+ ms\|Down \d+ kbit/s\|Up \d+ kbit/s\|\d+ kbit/s\|Corrections \d+ a second\|\d+ a second$`, b.text(legends))
		b.until(`new Set([...document.querySelectorAll("#traffic span")].map((e) => getComputedStyle(e, "::before").backgroundColor)).size === 2`)
	})
}
