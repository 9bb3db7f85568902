package ecs

// Version states the game's version, which counts from 1, and the oldest of its versions that its server accepts as a client.
// Any other client is refused, in words for its player. Raise oldestClient with each change of the rules that older clients would predict wrongly.
//
// An accepted client does without the components, fields, kinds and messages that have been added since its version.
// Any other difference, such as a changed input, is refused by name. Without this option a client must be declared exactly as its server is.
func Version(version, oldestClient int) GameOption {
	return gameOption(func(r *rates) { r.version, r.oldestClient, r.statesVersion = version, oldestClient, true })
}

func (c *compiler) setVersion(r rates) {
	c.Version, c.OldestClient = r.version, r.oldestClient
	if r.statesVersion && (r.oldestClient < 1 || r.oldestClient > r.version) {
		c.failf("Version(%d, %d) must have an oldest client from 1 to the version", r.version, r.oldestClient)
	}
}
