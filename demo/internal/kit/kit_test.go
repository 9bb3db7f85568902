package kit

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheCameraFitsItsAreaAndMapsBothWays(t *testing.T) {
	var c Canvas
	c.Begin(V(800, 600), 0)
	c.Camera(V(10, 10), V(20, 10))
	assert.Equal(t, V(0, 300), c.ToScreen(V(0, 10)))
	assert.Equal(t, V(20, 17.5), c.ToWorld(V(800, 600)))
}

func TestAPaintIsRecordedOnceAFrame(t *testing.T) {
	var c Canvas
	for range 2 {
		c.Begin(V(800, 600), 0)
		c.Rect(V(1, 2), V(3, 4), Fill(Red))
		c.Text("hi", V(5, 6), 7, Right, Fill(Red))
		assert.Equal(t, []float32{opPaint, float32(Red), 1, 0, 0, opRect, 1, 2, 3, 4, 0, opText, 5, 6, 7, 2, TextWidth("hi", 7)}, c.Ops)
		assert.Equal(t, []string{"hi"}, c.Texts)
	}
}

func TestATapBetweenFramesCounts(t *testing.T) {
	in := Input{Down: []Key{"ArrowUp"}, JustPressed: []Key{"KeyD"}}
	assert.Equal(t, V(1, -1), in.Arrows())
	assert.False(t, in.Pressed("ArrowUp"))
}

func TestTheStickGivesEightDirections(t *testing.T) {
	for stick, want := range map[Vec]Vec{
		V(0.1, -0.2):  {},
		V(0.3, 0):     V(1, 0),
		V(0.9, 0.3):   V(1, 0),
		V(0.8, 0.4):   V(1, 1),
		V(-0.3, -0.3): V(-1, -1),
		V(0.3, -0.9):  V(0, -1),
	} {
		in := Input{Stick: stick}
		assert.Equal(t, want, in.Arrows(), "the stick at %v", stick)
	}
}
