package main

import (
	"testing"
	"time"

	"github.com/oyako-net/oyako/replication/netsim"
)

func TestAKickShowsAtOnceAndReachesTheRival(t *testing.T) {
	m := netsim.NewMatch(t, game, &netsim.Options{Conditions: netsim.Conditions{RTT: 200 * time.Millisecond, Loss: 0.05}})
	welcome(m.Server)
	racer, _ := m.Join(nil), m.Join(nil)
	m.Run(2 * time.Second)
	me, _ := racer.Mine(keys)
	keys.Get(me).Kick = true
	m.Run(50 * time.Millisecond)
	if scooter.Get(me).At == 0 {
		t.Error("the racer had to wait for the server")
	}
	m.Converge()
}
