package kit

// Switch is a switch or slider of the page's lesson.
type Switch struct {
	// Name is prediction, everyone, delay, interpolation, compensation or ghosts.
	Name string
	// Effect says what a player of this game will notice.
	Effect string
}
