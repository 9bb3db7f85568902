// Package inpututil stands in for Ebitengine's package of that name.
package inpututil

import "github.com/oyako-net/oyako/docs/tutorial/existing/internal/ebiten"

// JustPressed is the keys that have gone down in this frame, for a test to set.
var JustPressed = map[ebiten.Key]bool{}

// IsKeyJustPressed reports whether a key has gone down in this frame.
func IsKeyJustPressed(key ebiten.Key) bool { return JustPressed[key] }
