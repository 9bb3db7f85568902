package kit

import "github.com/oyako-net/oyako/components"

// TouchCorner is the size of the two bottom corners of the screen in which the touch controls lie. The page's touch.css keeps to it.
var TouchCorner = V(190, 210)

// Touch describes a game's controls on a touch screen. The page draws them over the view.
// A tap beside them presses Enter, which skips a replay.
type Touch struct {
	// Stick puts a stick under the left thumb, which sets Input.Stick.
	Stick bool
	// Drag says what dragging anywhere else does. If it is empty, the stick comes to a finger wherever that lands.
	Drag Drag
	// Buttons lie under the right thumb, the first nearest to it. There is room for four, or for three beside the stick of DragAims.
	Buttons []Button
}

// Drag is what a finger does that is not on the stick.
type Drag string

// The uses of a drag.
const (
	// DragAims is a second stick. It sets Input.Aim, and holds MouseLeft while it is pushed far.
	DragAims Drag = "aims"
	// DragLooks sets Input.Look, also when it starts on a button.
	DragLooks Drag = "looks"
)

// Button holds a key while it is touched.
type Button struct {
	Label string
	Key   Key
}

// FreeArea returns the largest part of the screen that no touch control covers: all of it,
// the part above the controls, or on a phone that is held sideways the part between them.
func (c *Canvas) FreeArea() components.Box2 {
	if !c.Touch {
		return components.Box2{Max: c.Size}
	}
	above := V(c.Size.X, c.Size.Y-TouchCorner.Y)
	between := V(c.Size.X-2*TouchCorner.X, c.Size.Y)
	if above.X*above.Y >= between.X*between.Y {
		return components.Box2{Max: above}
	}
	return components.Box2{Min: V(TouchCorner.X, 0), Max: V(c.Size.X-TouchCorner.X, c.Size.Y)}
}

// UnderTouchControls reports whether a box, in screen units, reaches into a corner that has touch controls.
func (c *Canvas) UnderTouchControls(box components.Box2) bool {
	low := box.Max.Y > c.Size.Y-TouchCorner.Y
	atASide := box.Min.X < TouchCorner.X || box.Max.X > c.Size.X-TouchCorner.X
	return c.Touch && low && atASide
}
