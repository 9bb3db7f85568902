package main

import (
	"crypto/sha256"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/ecs/plantest"
)

// In a match the guest writes an input and sends a report, again and again. The host answers each of the first reports
// by changing its whole world. The match ends when a report matches the host's world, and the last input has arrived.
// It goes by answers and not by the clock, so a slow guest only takes longer.

const (
	changingReports = 20  // how many reports change the world and the input
	maxReports      = 200 // after which the sides are taken to disagree
)

// Report goes from the guest to the host, and comes back as the answer.
type Report struct {
	Number int
	State  [sha256.Size]byte // a hash of what the guest has been sent
	Agreed bool              // in the last answer
}

func stateOf(side ecs.Side) [sha256.Size]byte { return sha256.Sum256([]byte(plantest.State(side))) }

// inputAt returns what the guest writes before a report.
func (g *game) inputAt(report int) Sample {
	r := g.random()
	for range min(report, changingReports) {
		g.input.newSample(r)
	}
	return g.input.newSample(r)
}
