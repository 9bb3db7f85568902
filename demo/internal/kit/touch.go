package kit

// Touch describes a game's controls on a touch screen. The page draws them over the view.
type Touch struct {
	// Stick puts a stick under the left thumb, which sets Input.Stick.
	Stick bool
	// Drag says what dragging anywhere else does.
	Drag Drag
	// Buttons lie under the right thumb, the first nearest to it.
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
