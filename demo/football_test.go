//go:build !js

package main

import (
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// hitSpy keeps in hit the first frame in which the player's car, coming from the left, is drawn to touch the ball, or that has moved.
// The car is the hexagon with a thick outline, and the ball the circle of its radius.
const hitSpy = `{
	const context = CanvasRenderingContext2D.prototype, { lineTo, stroke, arc } = context, ballRadius = 1.1;
	let corners = [], nose = -Infinity;
	context.lineTo = function (x, y) {
		corners = [...corners.slice(-5), x];
		lineTo.call(this, x, y);
	};
	context.stroke = function () {
		if (Math.abs(this.lineWidth - 0.35) < 0.001) nose = Math.max(...corners);
		stroke.call(this);
	};
	context.arc = function (x, y, radius, from, to) {
		if (Math.abs(radius - ballRadius) < 0.001) {
			const gap = x - ballRadius - nose;
			if (gap <= 0 || x !== 0) window.hit ??= { gap, moved: x };
		}
		arc.call(this, x, y, radius, from, to);
	};
}`

const spoilNetwork = `{
	const panel = document.querySelector("#lesson");
	[panel.latency.value, panel.jitter.value, panel.loss.value] = [150, 10, 2];
}`

func TestAHitMovesTheBallAtOnceAndAGoalIsReplayed(t *testing.T) {
	chromium, server := startChromium(t), start(t, "-addr 127.0.0.1:0 -open=false -bots=false")
	b := openTab(chromium, t, server.waitForLine(`http://\S+`)+"/?game=football&name=Ann")
	b.do(chromedp.Evaluate[chromedp.Void](spoilNetwork + hitSpy))
	b.click("#play")
	b.until(`label("Ann") && document.querySelector("#lesson [name=everyone]").checkVisibility()`)
	b.key(input.DispatchKeyEventTypeKeyDown, "Space")

	type frame struct {
		Moved float64 `json:"moved"`
	}
	b.until("window.hit")
	hit, err := chromedp.Run(b.ctx, chromedp.Evaluate[frame]("hit"))
	require.NoError(t, err)
	assert.Positive(t, hit.Moved)

	b.until(`label("Goal!")`)
	b.until(`label("Replay. Enter skips it.")`)
	b.key(input.DispatchKeyEventTypeKeyDown, "Enter")
	b.until(`label("Get ready")`)
}
