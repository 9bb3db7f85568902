package systems_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/shorttest"
	"github.com/oyako-net/oyako/replication/netsim"
	"github.com/oyako-net/oyako/systems"
)

func TestAPassengersViewDoesNotStallUnderLoss(t *testing.T) {
	for name, c := range shorttest.Named(map[string]struct {
		netsim.Conditions
		trailer bool // the passenger rides on what rides on the truck
	}{
		"loss":            {Conditions: netsim.Conditions{RTT: 100 * ms, Loss: 0.05}},
		"loss and jitter": {Conditions: bad},
		"on a trailer":    {Conditions: bad, trailer: true},
	}) {
		t.Run(name, func(t *testing.T) {
			r := newAttachRig(t, nil)
			driver, passenger := r.start(c.Conditions), r.join()
			parent := driver.onServer
			if c.trailer {
				parent = r.Server.Spawn(nil, r.body)
				r.board(parent, driver.onServer)
			}
			r.board(passenger.onServer, parent)
			driver.keys().Move = 1
			r.Run(2 * time.Second)
			view, shownTick := passenger.follow(passenger.me), passenger.record(passenger.ShownTick)
			r.Run(time.Minute)

			waited, _ := shownTick.stepRange()
			assert.Zero(t, waited, "snapshots did run out")
			least, most := view.stepRange()
			assert.Greater(t, least, 0.7*stepPerFrame)
			assert.Less(t, most, 1.3*stepPerFrame)
			r.Converge()
		})
	}
}

// newRide returns a passenger on a glider in full motion.
func newRide(t *testing.T) (r *attachRig, passenger *player, truck *donburi.Entry) {
	r = newAttachRig(t, nil)
	passenger = r.start(far)
	truck = r.spawn(r.truck, gliding)
	r.board(passenger.onServer, truck)
	r.Run(3 * time.Second)
	return r, passenger, truck
}

func TestAPassengersViewRunsOnForABoundedTime(t *testing.T) {
	r, passenger, truck := newRide(t)
	view := passenger.follow(passenger.me)
	passenger.Conn.Outage(1500 * ms)
	r.Run(1400 * ms)
	known := float64(systems.Confirmed(passenger.Client, passenger.await(truck), r.body).Pos.X)
	assert.InDelta(t, known+0.25*speed, view.last(), 0.02)

	r.Run(3 * time.Second)
	least, _ := view.stepRange()
	assert.GreaterOrEqual(t, least, 0.0)
	assert.InDelta(t, r.x(truck)-(float64(r.Server.Tick())-passenger.ShownTick())*speed/60, view.last(), 0.01, "it is back at the shown tick")
}

func TestAPassengersViewEasesBackToATruckThatStoppedUnseen(t *testing.T) {
	r, passenger, truck := newRide(t)
	view := passenger.follow(passenger.me)
	passenger.Conn.Outage(150 * ms)
	r.body.Get(truck).Vel.X = 0
	r.Run(2 * time.Second)
	assert.Greater(t, view.peak(), r.x(truck)+0.1)
	assert.Less(t, view.maxStep(), 2.5*stepPerFrame)
	assert.Equal(t, r.x(passenger.await(truck)), view.last())
	r.Converge()
}
