package systems_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/systems"
)

type Slash struct {
	Damage int
	At     Vec2
}

// addJobSystem adds a client system, and returns a function that makes that system run one job on a player's client.
func (r *rig) addJobSystem() func(*player, func(*ecs.Tick)) {
	jobs := map[ecs.PeerID]func(*ecs.Tick){}
	r.AddClientSystem(func(t *ecs.Tick) {
		if job := jobs[t.Self()]; job != nil {
			delete(jobs, t.Self())
			job(t)
		}
	})
	return func(p *player, job func(*ecs.Tick)) {
		jobs[p.ID()] = job
		r.Until(func() bool { return len(jobs) == 0 })
	}
}

func TestClaimedHitsAreCheckedAndShownOnce(t *testing.T) {
	r := newRig(t)
	kind, do, slash := r.glider(), r.addJobSystem(), systems.Hits[Slash](r.Game)
	dealt, shown := 0, map[ecs.PeerID][]float32{}
	slash.OnServer(func(t *ecs.Tick, h systems.Hit[Slash]) bool {
		if h.Value.Damage > 10 {
			return false
		}
		dealt += h.Value.Damage
		if dealt == 15 {
			t.Despawn(h.Target)
		}
		return true
	})
	var p *player
	slash.OnClient(func(tick *ecs.Tick, h systems.Hit[Slash]) {
		assert.Equal(t, p.ID(), h.From)
		assert.True(t, h.Target.HasComponent(kind))
		shown[tick.Self()] = append(shown[tick.Self()], h.Value.At.X)
	})
	p = r.start(bad)
	observer := r.join()
	enemy := p.await(r.spawn(kind, gliding))
	for i, damage := range []int{5, 99, 10} {
		do(p, func(tick *ecs.Tick) { assert.NoError(t, slash.Claim(tick, enemy, Slash{damage, Vec2{X: float32(i)}})) })
		assert.Len(t, shown[p.ID()], i+1, "at once")
		r.Run(time.Second)
	}
	assert.Equal(t, 15, dealt)
	assert.Equal(t, map[ecs.PeerID][]float32{p.ID(): {0, 1, 2}, observer.ID(): {0, 2}}, shown, "the killing blow too")
}

func TestWithoutAJudgeEveryClaimIsPassedOn(t *testing.T) {
	r := newRig(t)
	kind, do, slash := r.glider(), r.addJobSystem(), systems.Hits[Slash](r.Game)
	var shownTo []ecs.PeerID
	slash.OnClient(func(t *ecs.Tick, _ systems.Hit[Slash]) { shownTo = append(shownTo, t.Self()) })
	p, observer := r.start(bad), r.join()
	enemy := p.await(r.spawn(kind, gliding))
	do(p, func(tick *ecs.Tick) { assert.NoError(t, slash.Claim(tick, enemy, Slash{})) })
	r.Run(time.Second)
	assert.Equal(t, []ecs.PeerID{p.ID(), observer.ID()}, shownTo)
}

func TestASecondOrLateHandlerOfAHitIsAMistake(t *testing.T) {
	for method, declare := range map[string]func(*systems.HitType[Slash]){
		"OnServer": func(h *systems.HitType[Slash]) { h.OnServer(func(*ecs.Tick, systems.Hit[Slash]) bool { return true }) },
		"OnClient": func(h *systems.HitType[Slash]) { h.OnClient(func(*ecs.Tick, systems.Hit[Slash]) {}) },
	} {
		g := ecs.NewGame("brawl")
		slash, late := systems.Hits[Slash](g), systems.Hits[Slash](g, ecs.Name("late"))
		declare(slash)
		declare(slash)
		assert.ErrorContains(t, g.Check(), "hit Slash is given two handlers with "+method)
		assert.Panics(t, func() { declare(late) })
	}
}

func newHitboxRig(t *testing.T, opts ...ecs.Option) (*rig, donburi.IComponentType, func(*player, func(*ecs.Tick))) {
	r := newRig(t)
	return r, ecs.Kind(r.Game, "hitbox", ecs.ClientSpawned(3), ecs.With(r.body, append(opts, ecs.ClientAuthoritative)...)), r.addJobSystem()
}

func TestAClientsHitboxIsSeenByOthersHoweverBrief(t *testing.T) {
	r, hitbox, do := newHitboxRig(t)
	p, observer := r.start(bad), r.join()
	var seen, want []float64
	observer.OnSpawn(func(e *donburi.Entry) {
		if e.HasComponent(hitbox) {
			assert.Equal(t, p.ID(), ecs.Owner(e))
			seen = append(seen, r.x(e))
		}
	})
	for i := range 40 {
		var e *donburi.Entry
		do(p, func(t *ecs.Tick) {
			e = t.Spawn(hitbox)
			r.body.Get(e).Pos.X = float32(i)
			want = append(want, float64(i))
		})
		r.Run(time.Duration(i) * 10 * ms)
		require.Equal(t, []*donburi.Entry{e}, p.all(hitbox))
		do(p, func(t *ecs.Tick) { t.Despawn(e) })
		count := p.record(func() float64 { return float64(len(p.all(hitbox))) })
		r.Run(time.Second)
		assert.Zero(t, slices.Max(*count))
		p.Draw = nil
	}
	assert.Equal(t, want, seen)
	assert.Empty(t, observer.all(hitbox))
}

func TestAClientsHitboxMovesOnWhileTheServerConfirmsIt(t *testing.T) {
	r, hitbox, do := newHitboxRig(t)
	r.AddClientSystem(func(t *ecs.Tick) {
		for e := range t.Each(hitbox, r.body) {
			r.body.Get(e).glide(t.Seconds())
		}
	})
	p := r.start(far)
	do(p, func(t *ecs.Tick) { r.body.SetValue(t.Spawn(hitbox), gliding) })
	e := p.all(hitbox)[0]
	p.frames(5)
	path := p.follow(e)
	r.Run(time.Second)
	least, most := path.stepRange()
	assert.InEpsilon(t, stepPerFrame, least, 0.05)
	assert.InEpsilon(t, stepPerFrame, most, 0.05)
	onServer, _ := r.Server.Entry(ecs.ID(e))
	assert.InDelta(t, r.x(e)-0.15*speed, r.x(onServer), 0.05*speed)
}

func TestTheServerRefusesHitboxesBeyondTheCapOrTheCheck(t *testing.T) {
	r, hitbox, do := newHitboxRig(t, ecs.Validate(func(w ecs.Write[Body]) bool { return w.New.Pos.X > 0 }))
	p := r.start(bad)
	do(p, func(t *ecs.Tick) {
		for x := range 10 {
			r.body.Get(t.Spawn(hitbox)).Pos.X = float32(x)
		}
	})
	r.Run(2 * time.Second)
	var left []float64
	for _, e := range p.all(hitbox) {
		left = append(left, r.x(e))
	}
	assert.ElementsMatch(t, []float64{1, 2, 3}, left)
	r.Converge()
}
