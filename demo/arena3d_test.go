//go:build !js

package main

import (
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/oyako-net/oyako/internal/chromium"
)

func TestWithoutWebGLThePageSaysSo(t *testing.T) {
	if testing.Short() {
		t.Skip("a browser plays in real time")
	}
	browser := chromium.Start(t, chromedp.Flag("disable-3d-apis", true))
	url := start(t, "-addr 127.0.0.1:0 -open=false -bots=false").waitForLine(`http://\S+`)
	b := openTab(browser, t, url+"/?game=arena3d&name=Ann")
	b.evaluate(`document.querySelector("#home").requestSubmit()`)
	b.until(`document.body.dataset.phase === "home" && document.body.innerText.includes("Arena 3D needs WebGL 2")`)

	b.evaluate(`document.querySelector("#games input[value=arena]").click()`)
	b.click("#play")
	b.until(`label("Ann")`)
}

// pixelSpy keeps, in colors, how many different ones the last scene had along a column of the screen.
const pixelSpy = `{
	const { depthMask } = WebGL2RenderingContext.prototype;
	WebGL2RenderingContext.prototype.depthMask = function (isFrameDone) {
		depthMask.call(this, isFrameDone);
		if (!isFrameDone || window.colors > 20) return;
		const column = new Uint32Array(this.drawingBufferHeight);
		this.readPixels(this.drawingBufferWidth >> 1, 0, 1, column.length, this.RGBA, this.UNSIGNED_BYTE, new Uint8Array(column.buffer));
		window.colors = new Set(column).size;
	};
}`

func TestTheArenaIn3DIsDrawnAndShowsAKillCam(t *testing.T) {
	b := playOn(startChromium(t), t, startLobby(t, "-bots=false"), "arena3d", smallDesktop)
	b.evaluate(pixelSpy)
	b.until(`colors > 20`)

	b.evaluate(`window.loser = document.querySelector("#scene").getContext("webgl2").getExtension("WEBGL_lose_context");
		document.querySelector("#scene").addEventListener("webglcontextlost", () => setTimeout(() => loser.restoreContext()));
		loser.loseContext();
		colors = 0`)
	b.until(`colors > 20`)

	// The player turns to the wall behind it, and throws grenades at the foot of that until one has killed it.
	b.evaluate(`{
		const { frame } = oyako;
		oyako.frame = (input) => {
			oyako.frame = frame;
			return frame({ ...input, lookX: 1700, lookY: 600 });
		};
	}`)
	b.until(`camera.pitch < -1.2`)
	b.evaluate(`window.throwing = setInterval(() => dispatchEvent(new KeyboardEvent("keydown", { code: "KeyG" })), 200)`)
	b.until(`label("Kill-cam. Enter skips it.") && label("Your own grenade got you")`)
	b.until(`label("100")`)
}
