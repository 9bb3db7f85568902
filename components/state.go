package components

// Transform2D places an entity in the plane. The default step suits a world measured in metres.
type Transform2D struct {
	Position Vec2    `net:"step=1/256"`
	Rotation float32 `net:"angle"` // radians
}

// Transform3D places an entity in space.
type Transform3D struct {
	Position Vec3 `net:"step=1/256"`
	Rotation Quat `net:"quat"`
}

// Velocity2D is motion in the plane, per second.
type Velocity2D struct {
	Linear  Vec2    `net:"step=1/64"`
	Angular float32 `net:"step=1/64"` // radians
}

// Velocity3D is motion in space, per second.
type Velocity3D struct {
	Linear  Vec3 `net:"step=1/64"`
	Angular Vec3 `net:"step=1/64"` // along the axis of rotation; its length is in radians
}

// Health is hit points.
type Health struct{ Current, Max int32 }

// Alive reports whether any points are left.
func (h Health) Alive() bool { return h.Current > 0 }

// Change heals by points, or hurts if they are negative, within 0 and Max.
func (h *Health) Change(points int32) {
	h.Current = int32(min(max(int64(h.Current)+int64(points), 0), int64(h.Max)))
}

// Animation says which clip an entity plays, and since when. It changes only
// when a clip starts, so a running clip costs no bytes.
type Animation struct {
	Clip uint16 `net:"enum"`
	// Plays counts starts, so that a clip started again differs from one still running.
	Plays uint8
	// Start is the tick at which the clip started.
	Start int64
}

// Play starts a clip from its beginning, even if it is running.
func (a *Animation) Play(clip uint16, tick int64) { *a = Animation{clip, a.Plays + 1, tick} }

// Loop starts a clip unless it is running.
func (a *Animation) Loop(clip uint16, tick int64) {
	if a.Clip != clip {
		a.Play(clip, tick)
	}
}
