//go:build !js

package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/demo/internal/games"
)

// playthrough says how a game is played, alone in a new room, and how its picture shows that.
type playthrough struct {
	// me is an expression for the player's place in the world. It is undefined until the player is drawn.
	me    string
	moves []move
}

// move is a key, and the touch control that does the same. Either is held until the effect is seen.
type move struct {
	key     string
	control string // its label
	push    point  // how far the finger slides from the control's middle, in CSS pixels
	effect  string // an expression, in which me is the player's place, and before its place when the move began
}

var pushLeft, pushUp, pushDown = point{X: -50}, point{Y: -50}, point{Y: 50}

// playthroughs has an entry for each of games.All.
var playthroughs = map[string]playthrough{
	"arena": {`shape(yellow, 0.56)`, []move{
		{"KeyA", "Move", pushLeft, `me.x < before.x - 2`},
		{"Space", "Rocket", point{}, `shapes.filter((s) => s.color === "#2c3760" && !s.size).length === 4`}, // the empty places of its ammunition
	}},
	"arena3d": {`window.camera?.eye`, []move{
		{"KeyW", "Move", pushUp, `Math.hypot(me.x - before.x, me.z - before.z) > 2`},
		{"KeyG", "Grenade", point{}, `shapes.some((s) => s.color === "#5568a8")`}, // its gauge fills up again
	}},
	"coop": {`shape(yellow, 0.45)`, []move{
		{"KeyA", "Move", pushLeft, `me.x < before.x - 2`},
		{"Space", "Meteor", point{}, `shape(yellow, 3)`}, // its blast
	}},
	"football": {`outline(yellow, 0.35)`, []move{
		{"KeyS", "Reverse", point{}, `Math.hypot(me.x, me.y) > Math.hypot(before.x, before.y) + 2`},
		{"KeyW", "Move", pushUp, `Math.hypot(me.x, me.y) < Math.hypot(before.x, before.y) - 2`}, // on a phone the pitch is upright
	}},
	"platformer": {`shape(yellow, 1.08)`, []move{
		{"Space", "Jump", point{}, `me.y < before.y - 1`},
		{"KeyA", "Move", pushLeft, `me.x < before.x - 2`},
		{"KeyF", "Shoot", point{}, `shapes.some((s) => s.color === yellow && s.lineWidth > 0)`}, // a shot
	}},
	"pong": {`shape(yellow, 3.8)`, []move{
		{"KeyW", "Move", pushUp, `me.y < before.y - 2`},
		{"KeyS", "Move", pushDown, `me.y > before.y + 2`},
	}},
}

// shapeSpy keeps the last frame's shapes, in the units that they were drawn in.
// shape finds a filled one by its radius or height, and outline a stroked one by its line's width. In 3D it keeps the camera.
const shapeSpy = `{
	const context = CanvasRenderingContext2D.prototype;
	const after = (method, note) => {
		const original = context[method];
		context[method] = function (...args) {
			original.apply(this, args);
			if (this.canvas.id === "screen") note.apply(this, args);
		};
	};
	let last;
	window.shapes = [];
	after("clearRect", () => (shapes = []));
	after("arc", (x, y, size) => (last = { x, y, size }));
	after("roundRect", (x, y, _, size) => (last = { x, y, size }));
	after("lineTo", (x, y) => (last = { x, y }));
	after("fill", function () { shapes.push({ ...last, color: this.fillStyle }); });
	after("stroke", function () { shapes.push({ x: last.x, y: last.y, color: this.strokeStyle, lineWidth: this.lineWidth }); });

	const { frame } = oyako;
	oyako.frame = (input) => {
		const recording = frame(input);
		const [x, y, z, ...forward] = new Float32Array(recording.scene.buffer);
		if (x !== undefined && recording.texts.includes("GRENADE")) window.camera = { eye: { x, y, z }, pitch: Math.asin(forward[1]) };
		return recording;
	};

	const near = (a, b) => Math.abs(a - b) < 0.001;
	window.yellow = "#ffc93c";
	window.shape = (color, size) => shapes.find((s) => s.color === color && near(s.size, size));
	window.outline = (color, width) => shapes.find((s) => s.color === color && near(s.lineWidth, width));
}`

// inputSpy keeps the last frame's input, the sum of all looking around, the texts of the last frame with a press,
// and counts of what a finger must not cause.
const inputSpy = `{
	const { frame } = oyako;
	Object.assign(window, { looked: 0, mouseEvents: 0, lockRequests: 0 });
	oyako.frame = (input) => {
		window.input = input;
		looked += input.lookX;
		const recording = frame(input);
		if (input.justPressed) window.textsAtPress = recording.texts;
		return recording;
	};
	for (const type of ["mousedown", "mousemove", "click"]) addEventListener(type, () => mouseEvents++);
	Element.prototype.requestPointerLock = async () => void lockRequests++;
}`

// device is a screen, in CSS pixels.
type device struct {
	name          string
	width, height int64
	touch         bool
}

var (
	smallDesktop  = device{"keyboard", 800, 500, false}
	wideDesktop   = device{"1280", 1280, 720, false}
	uprightPhone  = device{"390", 390, 844, true}
	sidewaysPhone = device{"844", 844, 390, true}
)

func TestControls(t *testing.T) {
	chromium := startChromium(t)

	for _, g := range games.All {
		require.Contains(t, playthroughs, g.Name)
		url := startLobby(t, "-bots=false")
		t.Run(g.Name+" by keyboard", func(t *testing.T) {
			b := playOn(chromium, t, url, g.Name, smallDesktop)
			b.playThrough(playthroughs[g.Name], func(m move) (release func()) {
				b.key(input.DispatchKeyEventTypeKeyDown, m.key)
				return func() { b.key(input.DispatchKeyEventTypeKeyUp, m.key) }
			})
			b.until(`!document.querySelector("#touch").checkVisibility()`)
		})
		t.Run(g.Name+" by touch", func(t *testing.T) {
			b := playOn(chromium, t, url, g.Name, uprightPhone)
			b.playThrough(playthroughs[g.Name], func(m move) (release func()) {
				at := b.touchControl(m.control)
				b.fingers(input.DispatchTouchEventTypeTouchStart, at)
				b.fingers(input.DispatchTouchEventTypeTouchMove, at.plus(m.push))
				return b.liftFingers
			})
		})
	}

	url := startLobby(t, "-bots=false")
	t.Run("a tap skips a replay", func(t *testing.T) { testTapSkipsReplay(playOn(chromium, t, url, "football", sidewaysPhone)) })
	t.Run("several fingers", func(t *testing.T) { testSeveralFingers(playOn(chromium, t, url, "coop", uprightPhone)) })
	t.Run("a drag looks around", func(t *testing.T) { testDragLooks(playOn(chromium, t, url, "arena3d", uprightPhone)) })
	t.Run("a locked mouse looks around", func(t *testing.T) { testMouseLooks(playOn(chromium, t, url, "arena3d", smallDesktop)) })
}

func TestSoundAndPointerLock(t *testing.T) {
	chromium, url := startChromium(t), startLobby(t, "-bots=false")

	t.Run("a gesture resumes suspended sound", func(t *testing.T) { testSoundResumes(playOn(chromium, t, url, "pong", uprightPhone)) })
	t.Run("a click fires without pointer lock", func(t *testing.T) { testClickWithoutLock(playOn(chromium, t, url, "arena3d", smallDesktop)) })
	t.Run("a finger ends pointer lock", func(t *testing.T) { testFingerEndsLock(playOn(chromium, t, url, "arena3d", uprightPhone)) })
}

// A phone suspends a page's audio when its user switches away. A finger on the game causes no click.
func testSoundResumes(b tab) {
	const audioSpy = `window.AudioContext = class extends AudioContext { constructor() { super(); window.audio = this; } }`
	_, err := chromedp.Call(b.ctx, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: audioSpy})
	require.NoError(b.t, err)
	b.do(chromedp.Reload())
	b.untilPhase("playing")

	tap := func() {
		b.fingers(input.DispatchTouchEventTypeTouchStart, point{200, 200})
		b.liftFingers()
	}
	press := func() { b.key(input.DispatchKeyEventTypeKeyDown, "KeyW") }
	for _, gesture := range []func(){tap, tap, press} {
		gesture()
		b.until(`audio.state === "running"`)
		b.evaluate(`void audio.suspend()`)
		b.until(`audio.state === "suspended"`)
	}
}

// Safari on an iPad may have a mouse, but no pointer lock.
func testClickWithoutLock(b tab) {
	b.evaluate(inputSpy + `delete Element.prototype.requestPointerLock`)
	b.do(chromedp.MouseClickXY(300, 300))
	b.until(`window.textsAtPress`)
}

// A laptop may have both a mouse and a touch screen.
func testFingerEndsLock(b tab) {
	stick := b.touchControl("Move")
	b.do(chromedp.MouseClickXY(200, 200))
	b.until(`document.pointerLockElement`)
	b.fingers(input.DispatchTouchEventTypeTouchStart, stick)
	b.liftFingers()
	b.until(`!document.pointerLockElement`)

	b.evaluate(inputSpy)
	b.fingers(input.DispatchTouchEventTypeTouchStart, stick)
	b.fingers(input.DispatchTouchEventTypeTouchMove, stick.plus(pushLeft))
	b.until(`input.stickX < -0.99`)
}

func testTapSkipsReplay(b tab) {
	b.fingers(input.DispatchTouchEventTypeTouchStart, b.touchControl("Boost"))
	b.until(`label("Replay. A tap skips it.")`)
	b.liftFingers()
	b.evaluate(inputSpy)
	b.fingers(input.DispatchTouchEventTypeTouchStart, point{420, 150})
	b.liftFingers()
	b.until(`textsAtPress.includes("Get ready")`)
}

func testSeveralFingers(b tab) {
	const atRest = `input.down === "" && input.stickX === 0 && input.aimY === 0 && !document.querySelector("#touch .held")`
	b.evaluate(inputSpy)
	stick, aim, button := b.touchControl("Move"), b.touchControl("Aim & attack"), b.touchControl("Lance")
	holdAll := func() {
		b.fingers(input.DispatchTouchEventTypeTouchStart, stick, aim, button)
		b.fingers(input.DispatchTouchEventTypeTouchMove, stick.plus(pushLeft), aim.plus(pushUp), button)
		b.until(`input.touch && input.stickX < -0.99 && input.aimY < -0.99 && input.down === "KeyE Mouse0"`)
	}

	holdAll()
	b.fingers(input.DispatchTouchEventTypeTouchCancel)
	b.until(atRest)

	holdAll()
	b.evaluate(`document.dispatchEvent(new Event("visibilitychange"))`)
	b.until(atRest)
	b.liftFingers()
	b.until(`mouseEvents === 0 && scrollY === 0 && getSelection().isCollapsed`)

	b.key(input.DispatchKeyEventTypeKeyDown, "KeyW")
	b.until(`!input.touch && !document.querySelector("#touch").checkVisibility()`)
	b.fingers(input.DispatchTouchEventTypeTouchStart, point{200, 200})
	b.until(`input.touch && document.querySelector("#touch").checkVisibility()`)
}

func testDragLooks(b tab) {
	b.evaluate(inputSpy)
	for i, from := range []point{{200, 200}, b.touchControl("Fire")} {
		b.fingers(input.DispatchTouchEventTypeTouchStart, from)
		b.fingers(input.DispatchTouchEventTypeTouchMove, from.plus(pushLeft))
		b.until(`Math.abs(looked - %v) < 1 && input.down === %q`, 2.5*pushLeft.X*float64(i+1), []string{"", "KeyF"}[i])
		b.liftFingers()
	}
	b.fingers(input.DispatchTouchEventTypeTouchStart, point{200, 200})
	b.liftFingers()
	b.until(`input.down === "" && lockRequests === 0`)

	b.do(chromedp.MouseClickXY(200, 200))
	b.until(`lockRequests === 1 && !input.touch`)
}

func testMouseLooks(b tab) {
	b.until(`label("Click to look with the mouse") && camera.pitch < 0`)
	b.do(chromedp.MouseClickXY(300, 300))
	b.until(`document.pointerLockElement?.id === "screen"`)
	b.evaluate(`dispatchEvent(new MouseEvent("mousemove", { movementY: -200 }))`)
	b.until(`camera.pitch > 0.3 && !label("Click to look with the mouse")`)
	b.evaluate(`document.querySelector("#back").click()`)
	b.until(`!document.pointerLockElement`)
}

// With SCREENSHOTS set to a folder, this saves a picture of each game on each screen, with bots.
func TestScreenshots(t *testing.T) {
	folder := os.Getenv("SCREENSHOTS")
	if folder == "" {
		t.Skip("set SCREENSHOTS to a folder")
	}
	require.NoError(t, os.MkdirAll(folder, 0o750))
	chromium := startChromium(t)
	for _, g := range games.All {
		url := startLobby(t, "-bots=true")
		for _, d := range []device{wideDesktop, uprightPhone, sidewaysPhone} {
			name := g.Name + "-" + d.name
			t.Run(name, func(t *testing.T) {
				b := playOn(chromium, t, url, g.Name, d)
				b.until(`(window.since ??= performance.now()) < performance.now() - 4500`) // the bots get going
				picture, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
				require.NoError(t, err)
				assert.NoError(t, os.WriteFile(filepath.Join(folder, name+".png"), picture, 0o600))
			})
		}
	}
}

// startLobby starts the demo, and returns its URL.
// A lobby lets one address create ten rooms a minute, so a test that needs more starts several.
func startLobby(t *testing.T, flags string) string {
	return start(t, "-addr 127.0.0.1:0 -open=false -inspect=false "+flags).waitForLine(`http://\S+`)
}

// playOn opens a tab as on a device, and enters a new room of a game.
func playOn(chromium context.Context, t *testing.T, url, game string, d device) tab {
	b := openTab(chromium, t, url+"/?name=Wolfeschlegels&game="+game)
	_, err := chromedp.Call(b.ctx, emulation.SetDeviceMetricsOverride,
		emulation.SetDeviceMetricsOverrideParams{Width: d.width, Height: d.height, DeviceScaleFactor: 1, Mobile: d.touch})
	require.NoError(t, err)
	_, err = chromedp.Call(b.ctx, emulation.SetTouchEmulationEnabled, emulation.SetTouchEmulationEnabledParams{Enabled: d.touch, MaxTouchPoints: 5})
	require.NoError(t, err)
	b.do(chromedp.Reload()) // the page looks at the device as it starts
	b.until(`document.querySelector("#games input") && window.oyako`)
	b.evaluate(shapeSpy + `document.querySelector("#private").click()`)
	b.until(`document.body.dataset.phase === "playing"`)
	return b
}

// playThrough holds each move until it has had its effect.
func (b tab) playThrough(p playthrough, hold func(move) (release func())) {
	b.t.Helper()
	for _, m := range p.moves {
		b.until(`window.before = %s`, p.me)
		release := hold(m)
		b.until(`((me) => %s)(%s)`, m.effect, p.me)
		release()
	}
}

func (b tab) evaluate(script string) {
	b.t.Helper()
	b.do(chromedp.Evaluate[chromedp.Void](script))
}

// touchControl returns the middle of the visible stick or button with a label.
func (b tab) touchControl(label string) point {
	b.t.Helper()
	control := fmt.Sprintf(`[...document.querySelectorAll("#touch :is(.stick, .button)")].find((c) => c.textContent === %q)`, label)
	b.until(`%s.checkVisibility()`, control)
	middle, err := chromedp.Run(b.ctx, chromedp.Evaluate[point](
		`((box) => ({ x: box.x + box.width / 2, y: box.y + box.height / 2 }))(`+control+`.getBoundingClientRect())`))
	require.NoError(b.t, err)
	return middle
}

// fingers sends a touch event, with the place of every finger that is then on the screen.
func (b tab) fingers(event input.DispatchTouchEventType, places ...point) {
	b.t.Helper()
	points := []*input.TouchPoint{}
	for id, p := range places {
		points = append(points, &input.TouchPoint{X: p.X, Y: p.Y, ID: new(float64(id))})
	}
	_, err := chromedp.Call(b.ctx, input.DispatchTouchEvent, input.DispatchTouchEventParams{Type: event, TouchPoints: points})
	require.NoError(b.t, err)
}

func (b tab) liftFingers() { b.fingers(input.DispatchTouchEventTypeTouchEnd) }

func (p point) plus(q point) point { return point{p.X + q.X, p.Y + q.Y} }
