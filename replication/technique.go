package replication

import "github.com/oyako-net/oyako/replication/internal/client"

// Technique is a set of ways in which a client hides the network.
type Technique uint32

const (
	// Prediction shows the player's own entities ahead of the server.
	Prediction Technique = 1 << iota
	// Interpolation shows others between snapshots.
	Interpolation
	// LagCompensation tells the server what the player was looking at.
	LagCompensation
	// InputMargin sends each input early and more than once.
	InputMargin
)

// SetDisabled switches some techniques off and all others on, to show or measure what each is worth.
func (c *Client) SetDisabled(t Technique) {
	c.inner.SetDisabled(client.Disabled{
		Prediction: t&Prediction != 0, Interpolation: t&Interpolation != 0,
		LagCompensation: t&LagCompensation != 0, InputMargin: t&InputMargin != 0,
	})
}
