//go:build !js

package main

import (
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
)

// joinTwo joins Ann and then Bob to a game without bots, and waits until each sees the other.
func joinTwo(t *testing.T, game string) (ann, bob tab) {
	chromium, server := startChromium(t), start(t, "-addr 127.0.0.1:0 -open=false -bots=false")
	url := server.waitForLine(`http://\S+`)
	join := func(name string) tab {
		b := openTab(chromium, t, url+"/?game="+game+"&name="+name)
		b.click("#play")
		b.until("label(%q)", name)
		return b
	}
	ann, bob = join("Ann"), join("Bob")
	ann.until(`label("Bob")`)
	bob.until(`label("Ann")`)
	return ann, bob
}

func TestAKeyMovesAPongPaddleOnTheOtherPage(t *testing.T) {
	ann, bob := joinTwo(t, "pong")
	// The paddles are the upright bars, the left one first. Each is kept as its share of the way down the canvas.
	bob.do(chromedp.Evaluate[chromedp.Void](`{
		const context = CanvasRenderingContext2D.prototype, { roundRect } = context;
		window.paddles = [];
		context.roundRect = function (x, y, width, height, radius) {
			const middle = this.getTransform().transformPoint({ x, y: y + height / 2 });
			if (height > 3 * width) paddles[Number(middle.x > this.canvas.width / 2)] = middle.y / this.canvas.height;
			roundRect.call(this, x, y, width, height, radius);
		};
	}`))
	bob.until("Math.abs(paddles[0] - 0.5) < 0.01")
	ann.key(input.DispatchKeyEventTypeKeyDown, "KeyS")
	bob.key(input.DispatchKeyEventTypeKeyDown, "ArrowUp")
	bob.until("paddles[0] > 0.7 && paddles[1] < 0.3")
	ann.until(`label("1")`) // a serve has gone by
}

// Ann starts on a ledge at the right, and the floor to her left has coins on it.
func TestKeysJumpAndRunToACoinOnTheOtherPage(t *testing.T) {
	ann, bob := joinTwo(t, "platformer")
	from := bob.label("Ann")
	ann.key(input.DispatchKeyEventTypeKeyDown, "Space")
	bob.until(`label("Ann").y < %v`, from.Y-20)
	ann.key(input.DispatchKeyEventTypeKeyUp, "Space")
	ann.key(input.DispatchKeyEventTypeKeyDown, "KeyA")
	bob.until(`label("Ann").x < %v`, from.X-100)
	bob.until(`painted.some((p, i) => p.text === "Ann" && Number(painted[i + 1]?.text) > 0)`)
}
