package kit

import (
	"math"

	"github.com/rivo/uniseg"
)

// An operation is its code and then its numbers. The page's paint.js reads them.
const (
	opTransform = iota // scale, x, y
	opPaint            // color, alpha, width, glow
	opRect             // x, y, width, height, radius
	opArc              // x, y, radius, from, to
	opPath             // closed, count, then x and y of each point
	opText             // x, y, size, align, width; takes the next of Texts
	opSound            // wave, from, to, seconds, noise, volume
)

// Canvas records the drawing and sounds of one frame. A frame starts filled with Dark, and in screen units, which are CSS pixels.
type Canvas struct {
	// Size is the screen's size, in screen units.
	Size Vec
	// Seconds is the time since the last frame, at most 0.1. Time is the sum over all frames.
	Seconds, Time float32
	// Ghosts asks the view to outline the newest positions from the server, as given by systems.Confirmed.
	Ghosts bool
	// Replay says that the frame is of a replay that the server has sent, which Enter skips.
	Replay bool
	// Ops and Texts are the recording.
	Ops   []float32
	Texts []string
	// Scene is drawn behind them, in a game that is in 3D.
	Scene Scene

	zoom   float32 // screen units to a world unit
	origin Vec     // where the world's origin is on the screen
	paint  Paint   // the last one recorded
}

// Begin starts a frame.
func (c *Canvas) Begin(size Vec, seconds float32) {
	c.Size, c.Seconds = size, min(seconds, 0.1)
	c.Time += c.Seconds
	c.Ops = c.Ops[:0]
	c.Texts = c.Texts[:0]
	c.Scene.clear()
	c.paint = Paint{alpha: -1} // equal to no real paint, so the first is recorded
}

// Camera switches to world units. It centres on a point, and zooms in as far as still shows an area of that size.
func (c *Canvas) Camera(center, size Vec) {
	c.zoom = min(c.Size.X/size.X, c.Size.Y/size.Y)
	c.origin = c.Size.Scale(0.5).Sub(center.Scale(c.zoom))
	c.Ops = append(c.Ops, opTransform, c.zoom, c.origin.X, c.origin.Y)
}

// Screen switches back to screen units, from the top left corner.
func (c *Canvas) Screen() { c.Ops = append(c.Ops, opTransform, 1, 0, 0) }

// ToScreen returns where the last camera shows a point of the world.
func (c *Canvas) ToScreen(p Vec) Vec { return p.Scale(c.zoom).Add(c.origin) }

// ToWorld is the inverse of ToScreen. Without a camera it returns zero.
func (c *Canvas) ToWorld(p Vec) Vec {
	if c.zoom == 0 {
		return Vec{}
	}
	return p.Sub(c.origin).Scale(1 / c.zoom)
}

// Rect draws a rectangle from its top left corner.
func (c *Canvas) Rect(corner, size Vec, p Paint) { c.RoundRect(corner, size, 0, p) }

// RoundRect is Rect with round corners.
func (c *Canvas) RoundRect(corner, size Vec, radius float32, p Paint) {
	c.record(p, opRect, corner.X, corner.Y, size.X, size.Y, max(radius, 0))
}

// Circle draws a circle.
func (c *Canvas) Circle(center Vec, radius float32, p Paint) { c.Arc(center, radius, 0, 2*math.Pi, p) }

// Arc draws part of a circle, clockwise between two angles in radians.
func (c *Canvas) Arc(center Vec, radius, from, to float32, p Paint) {
	c.record(p, opArc, center.X, center.Y, max(radius, 0), from, to)
}

// Line draws a line, for which the paint must be a Stroke.
func (c *Canvas) Line(from, to Vec, p Paint) { c.record(p, opPath, 0, 2, from.X, from.Y, to.X, to.Y) }

// Polygon draws a closed shape.
func (c *Canvas) Polygon(p Paint, corners ...Vec) {
	c.record(p, opPath, 1, float32(len(corners)))
	for _, v := range corners {
		c.Ops = append(c.Ops, v.X, v.Y)
	}
}

// Align says which part of a text lies at its position.
type Align uint8

// The alignments of text.
const (
	Left Align = iota
	Center
	Right
)

// Text draws one line, with its middle at the height of at. It is at most [TextWidth] wide.
func (c *Canvas) Text(text string, at Vec, size float32, align Align, p Paint) {
	c.FitText(text, at, size, TextWidth(text, size), align, p)
}

// FitText is Text that is squeezed if it would be wider than width.
func (c *Canvas) FitText(text string, at Vec, size, width float32, align Align, p Paint) {
	c.record(p, opText, at.X, at.Y, size, float32(align), width)
	c.Texts = append(c.Texts, text)
}

// TextWidth returns the room that a text needs. A character takes 0.6 of the size, and a wide one or an emoji twice that.
func TextWidth(text string, size float32) float32 {
	return 0.6 * size * float32(uniseg.StringWidth(text))
}

// Ghost is the paint for the outlines that [Canvas.Ghosts] asks for.
func Ghost(width float32) Paint { return Stroke(White, width).Alpha(0.55) }

func (c *Canvas) record(p Paint, op ...float32) {
	if p != c.paint {
		c.paint = p
		c.Ops = append(c.Ops, opPaint, float32(p.color), p.alpha, p.width, p.glow)
	}
	c.Ops = append(c.Ops, op...)
}
