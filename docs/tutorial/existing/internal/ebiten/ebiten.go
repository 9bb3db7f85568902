// Package ebiten stands in for the few parts of Ebitengine that the example uses, under
// the same names, so that the example compiles and is tested without a window.
package ebiten

import "errors"

// Game is what Ebitengine runs.
type Game interface {
	Update() error
	Draw(screen *Image)
	Layout(outsideWidth, outsideHeight int) (screenWidth, screenHeight int)
}

// RunGame fails: the stand-in has no window.
func RunGame(Game) error {
	return errors.New("import github.com/hajimehoshi/ebiten/v2 in place of this stand-in to open a window")
}

// Key is a key of the keyboard.
type Key int

// The keys that the example reads.
const (
	KeyArrowLeft Key = iota
	KeyArrowRight
	KeySpace
)

// Pressed is the keyboard, for a test to set.
var Pressed = map[Key]bool{}

// IsKeyPressed reports whether a key is down.
func IsKeyPressed(key Key) bool { return Pressed[key] }

// GeoM is a translation.
type GeoM struct{ X, Y float64 }

// Translate moves by x and y.
func (g *GeoM) Translate(x, y float64) { g.X, g.Y = g.X+x, g.Y+y }

// DrawImageOptions say where an image is drawn.
type DrawImageOptions struct{ GeoM GeoM }

// Image has no pixels, but remembers where others were drawn on it.
type Image struct{ Drawn []GeoM }

// NewImage returns a blank image.
func NewImage(_, _ int) *Image { return &Image{} }

// DrawImage draws another image, and like Ebitengine panics if that is nil.
func (i *Image) DrawImage(other *Image, options *DrawImageOptions) {
	_ = *other
	i.Drawn = append(i.Drawn, options.GeoM)
}
