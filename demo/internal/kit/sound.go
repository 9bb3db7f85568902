package kit

// Sound describes what the page synthesizes: a tone that glides and fades, mixed with noise.
type Sound struct {
	Wave Wave
	// From and To are in hertz.
	From, To, Seconds float32
	// Noise is the share of the sound that is noise, from 0 to 1.
	Noise float32
}

// Wave is the shape of a tone.
type Wave uint8

// The shapes of tones, in the order of the page's table.
const (
	Sine Wave = iota
	Triangle
	Square
	Sawtooth
)

// The sounds that the games share.
var (
	Shot   = Sound{Square, 880, 110, 0.09, 0.5}
	Launch = Sound{Sawtooth, 120, 420, 0.3, 0.6}
	Boom   = Sound{Sine, 140, 30, 0.55, 0.6}
	Hit    = Sound{Triangle, 1500, 1900, 0.06, 0}
	Hurt   = Sound{Sawtooth, 220, 90, 0.16, 0.3}
	Death  = Sound{Square, 330, 40, 0.5, 0.25}
	Pickup = Sound{Triangle, 520, 1560, 0.18, 0}
	Jump   = Sound{Square, 200, 560, 0.13, 0}
	Bounce = Sound{Square, 440, 420, 0.06, 0}
	Slide  = Sound{Triangle, 90, 180, 0.3, 0.4}
	Score  = Sound{Triangle, 440, 1320, 0.4, 0}
)

// Play makes a sound, at a volume from 0 to 1.
func (c *Canvas) Play(s Sound, volume float32) {
	if volume > 0 {
		c.Ops = append(c.Ops, opSound, float32(s.Wave), s.From, s.To, s.Seconds, s.Noise, min(volume, 1))
	}
}
