package replication_test

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication/netsim"
	"github.com/oyako-net/oyako/replication/transport"
)

// guestFlag is a component that clients write.
type guestFlag struct{ Motto string }

// playForged plays a short match that uses every sort of notice and letter.
// On one player's connection, forge replaces the datagrams of one direction.
func playForged(t testing.TB, toServer bool, forge func(datagram []byte) []byte) {
	p := planParty(t)
	flag := ecs.Component[guestFlag](p.game, ecs.ClientAuthoritative)
	banner := ecs.Kind(p.game, "banner", ecs.Has(flag), ecs.ClientSpawned(2))
	p.game.AddClientSystem(func(t *ecs.Tick) {
		if t.Number()%16 == 0 {
			flag.SetValue(t.Spawn(banner), guestFlag{"onward"})
		}
	})
	p.begin(netsim.Options{})
	honest := p.Join(nil)
	near, far := transport.Pipe()
	if toServer {
		near = forgingConn{near, forge}
	} else {
		far = forgingConn{far, forge}
	}
	p.Server.Accept(far)
	c := p.client(near)

	furthest := map[ecs.NetID]float32{}
	p.each = func(tick *ecs.Tick) {
		for e := range tick.Each(p.spot, p.stride) {
			x := p.spot.Get(e).X
			require.InDelta(t, furthest[ecs.ID(e)], x, 1, "a player outran its input's range")
			furthest[ecs.ID(e)] = x
			_ = p.unordered.Send(tick, ecs.ToEntity(e), memo{About: e.Entity()})
		}
		for e := range tick.Each(banner) {
			if tick.Number()%8 == 0 {
				tick.Despawn(e)
			}
		}
		if tick.Number() == 40 {
			p.Server.ChangeLevel("next", p.stride)
		}
	}
	p.drive(time.Second, func(now time.Time) {
		if me := p.mine(c); me != nil {
			p.walk(c, float32(c.Tick()%3)/2)
			_ = p.newest.Send(c, ecs.ToEntity(me), memo{About: me.Entity()})
			_ = p.ask.Ask(c, ecs.ToServer(), memo{}, time.Second, func(*ecs.Tick, string, error) {})
		}
		_ = c.Update(now) // it may fail, but only by itself
	})

	require.NoError(t, honest.Err)
	require.Equal(t, "next", honest.Level())
	require.Zero(t, p.spot.Get(p.avatar(honest.Client)).X)
	require.LessOrEqual(t, len(slices.Collect(p.Server.Peers())), 2)
	require.LessOrEqual(t, p.Server.World().Len(), 6)
}

// fuzzSession starts from the datagrams of a true match, the first of them from before admission.
func fuzzSession(f *testing.F, toServer bool) {
	count := 0
	playForged(f, toServer, func(datagram []byte) []byte {
		f.Add(uint8(count), datagram)
		count++
		return datagram
	})
	f.Fuzz(func(t *testing.T, at uint8, forgery []byte) {
		before := int(at)%count + 1
		playForged(t, toServer, func(datagram []byte) []byte {
			if before--; before == 0 {
				return forgery
			}
			return datagram
		})
	})
}

func FuzzServer(f *testing.F) { fuzzSession(f, true) }
func FuzzClient(f *testing.F) { fuzzSession(f, false) }

func TestDamagedSessionHarmsNobodyElse(t *testing.T) {
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 0))
		playForged(t, seed%2 == 0, func(datagram []byte) []byte {
			for random.IntN(3) == 0 {
				datagram[random.IntN(len(datagram))] ^= 1 << random.IntN(8)
			}
			return datagram
		})
	}
}
