package kit

// Color is 0xRRGGBB.
type Color uint32

// The palette of every game. The page's style sheet repeats it.
const (
	Dark   Color = 0x0b0e1a // the background
	Floor  Color = 0x141a2e
	Grid   Color = 0x1d2540
	Wall   Color = 0x2c3760
	Edge   Color = 0x5568a8
	Gray   Color = 0x93a0c8 // secondary text
	White  Color = 0xf2f5ff
	Yellow Color = 0xffc93c // the local player
	Orange Color = 0xff8a3d
	Red    Color = 0xff4d6d // damage
	Pink   Color = 0xff7ac8
	Violet Color = 0xa98bff
	Blue   Color = 0x5aa2ff
	Cyan   Color = 0x3fe0e0
	Green  Color = 0x5be58f // health
	Lime   Color = 0xc0ee5a
)

// PlayerColor tells other players apart. It is never Yellow or Red.
func PlayerColor[ID ~uint32 | ~uint8 | ~int](id ID) Color {
	colors := [...]Color{Cyan, Pink, Lime, Violet, Orange, Blue, Green}
	return colors[uint(id)%uint(len(colors))]
}

// Mix returns the color that lies a share of the way to another, from 0 to 1.
func (c Color) Mix(to Color, share float32) (mixed Color) {
	share = min(max(share, 0), 1)
	for shift := 0; shift < 24; shift += 8 {
		a, b := float32(c>>shift&0xff), float32(to>>shift&0xff)
		mixed |= Color(a+(b-a)*share+0.5) << shift
	}
	return mixed
}

// Paint is how a shape is drawn. Its lengths are in the canvas's present units.
type Paint struct {
	color              Color
	alpha, width, glow float32
}

// Fill paints the inside of a shape.
func Fill(c Color) Paint { return Paint{color: c, alpha: 1} }

// Stroke paints the outline of a shape, with round ends.
func Stroke(c Color, width float32) Paint { return Paint{color: c, alpha: 1, width: width} }

// Alpha multiplies the opacity by a number from 0 to 1.
func (p Paint) Alpha(a float32) Paint {
	p.alpha *= min(max(a, 0), 1)
	return p
}

// Glow adds a halo. It is slow to draw: keep it to a few dozen shapes a frame.
func (p Paint) Glow(radius float32) Paint {
	p.glow = radius
	return p
}
