package replication_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/netsim"
	"github.com/oyako-net/oyako/replication/thin"
	"github.com/oyako-net/oyako/replication/transport"
	"github.com/oyako-net/oyako/systems"
)

// complaint returns the text of what a mistake returns or panics with.
func complaint(mistake func() error) (text string) {
	defer func() {
		if cause := recover(); cause != nil {
			text = fmt.Sprint(cause)
		}
	}()
	return fmt.Sprint(mistake())
}

func errorOf[T any](_ T, err error) error { return err }

func TestAMistakenArgumentIsNamedAndHarmsNothing(t *testing.T) {
	m := startWalkMatch(t, cleanNet)
	p := m.addPlayer()
	srv, world := m.Server, ecs.NewWorld()
	conn, _ := transport.Pipe()
	other := startWalkMatch(t, cleanNet)
	stranger := other.peer(other.addPlayer().Client)
	var (
		failedConn     *netsim.Conn
		failedListener *struct{ transport.Listener }
		undeclared     *donburi.ComponentType[playerVelocity]
	)
	do := func(f func()) func() error {
		return func() error {
			f()
			return nil
		}
	}
	inTick := func(f func(*ecs.Tick)) func() error {
		return func() (err error) {
			m.inNextTick(func(t *ecs.Tick) { err = errors.New(complaint(do(func() { f(t) }))) })
			return err
		}
	}
	for _, c := range []struct {
		want    string
		mistake func() error
	}{
		{"the game is nil", func() error { return errorOf(replication.NewServer(nil, world, nil)) }},
		{"ecs.NewGame", func() error { return errorOf(replication.NewServer(new(ecs.Game), world, nil)) }},
		{"the game is nil", func() error { return errorOf(replication.NewClient(nil, world, conn, nil)) }},
		{"the game is nil", func() error { return errorOf(thin.NewClient(nil, m.velocity, conn, nil)) }},
		{"the game is nil", do(func() { ecs.Create(nil, world, m.position) })},
		{"on a nil game", do(func() { ecs.Component[playerPosition](nil) })},
		{"the world is nil", func() error { return errorOf(replication.NewServer(m.game, nil, nil)) }},
		{"the world is nil", func() error { return errorOf(replication.NewClient(m.game, nil, conn, nil)) }},
		{"the world is nil", do(func() { ecs.Create(m.game, nil, m.position) })},
		{"the connection is nil", func() error { return errorOf(replication.NewClient(m.game, p.World(), nil, nil)) }},
		{"the connection is nil", func() error { return errorOf(replication.NewClient(m.game, world, failedConn, nil)) }},
		{"the connection is nil", func() error { return errorOf(thin.NewClient(m.game, m.velocity, nil, nil)) }},
		{"the connection is nil", func() error { return p.Resume(nil) }},
		{"the connection is nil", do(func() { srv.Accept(nil) })},
		{"a listener is nil", do(func() { srv.Listen(nil) })},
		{"a listener is nil", do(func() { srv.Listen(failedListener) })},
		{"the input is nil", func() error { return errorOf(thin.NewClient(m.game, undeclared, conn, nil)) }},
		{"Despawn was given a nil entry", do(func() { srv.Despawn(nil) })},
		{"Despawn was given a nil entry", inTick(func(t *ecs.Tick) { t.Despawn(nil) })},
		{"Despawn was given an entry of a client's world", do(func() { srv.Despawn(m.mine(p.Client)) })},
		{"SetOwner was given a nil entry", do(func() { ecs.SetOwner(nil, p.ID()) })},
		{"Confirmed was given a nil entry", do(func() { systems.Confirmed(p.Client, nil, m.position) })},
		{"has been removed", do(func() {
			e := m.spawnUnowned()
			e.Remove()
			systems.Confirmed(srv, e, m.position)
		})},
		{"the entity has gone", func() error { return m.ordered.Send(srv, ecs.ToEntity(nil), messageBody{}) }},
		{"a nil side", func() error { return m.ordered.Send(nil, ecs.ToAll(), messageBody{}) }},
		{"a nil side", func() error { return m.request.Ask(nil, ecs.ToServer(), messageBody{}, time.Second, nil) }},
		{"another server's player", do(func() { srv.Spawn(stranger, m.position) })},
		{"Spawn was given a nil component", do(func() { srv.Spawn(nil, undeclared) })},
		{"Spawn was given a nil component", inTick(func(t *ecs.Tick) { t.Spawn(nil) })},
		{"ChangeLevel was given a nil component", do(func() { srv.ChangeLevel("next", undeclared) })},
		{"OnChange was given a nil component", do(func() { p.OnChange(undeclared, func(*donburi.Entry) {}) })},
		{"Register was given a nil component", do(func() { ecs.Register(ecs.NewGame(""), undeclared) })},
		{"OnJoin was given a nil function", do(func() { srv.OnJoin(nil) })},
		{"OnLeave was given a nil function", do(func() { srv.OnLeave(nil) })},
		{"OnJoin was given a nil function", do(func() { p.OnJoin(nil) })},
		{"OnLevel was given a nil function", do(func() { p.OnLevel(nil) })},
		{"OnSpawn was given a nil function", do(func() { p.OnSpawn(nil) })},
		{"OnDespawn was given a nil function", do(func() { p.OnDespawn(nil) })},
		{"OnChange was given a nil function", do(func() { p.OnChange(m.position, nil) })},
		{"Validate with a nil function", func() error {
			game := ecs.NewGame("")
			ecs.Component[playerPosition](game, ecs.ClientAuthoritative, ecs.Validate[playerPosition](nil))
			return game.Check()
		}},
	} {
		assert.Contains(t, complaint(c.mistake), c.want)
	}
	m.walk(p.Client, 1)
	m.addPlayer()
	m.Converge()
	assert.Positive(t, m.position.Get(m.avatar(p.Client)).X)
}

func TestUpdateFromACallbackIsRefused(t *testing.T) {
	var errs []error
	check := func(t *testing.T, m *walkMatch, players []*netsim.Player) {
		assert.ErrorContains(t, errors.Join(errs...), "never from a system or callback")
		errs = nil
		m.Converge()
		assert.Equal(t, len(players), m.Server.World().Len())
	}
	fromEachCallback(t, serverCallbacks, func(m *walkMatch) { errs = append(errs, m.Server.Update(m.Network.Now())) }, check)
	updateAll := func(m *walkMatch) {
		for _, p := range m.Players {
			errs = append(errs, p.Update(m.Network.Now()))
		}
	}
	fromEachCallback(t, []string{"client's system", "client's frame", "client's handler", "client's OnJoin", "client's OnSpawn"}, updateAll, check)
}

func TestAWorldBelongsToItsNewestServerOrClient(t *testing.T) {
	type side interface{ Update(time.Time) error }
	game := declareWalkGame(t).game
	starters := map[string]func(donburi.World) (side, error){
		"server": func(w donburi.World) (side, error) { return replication.NewServer(game, w, nil) },
		"client": func(w donburi.World) (side, error) {
			conn, _ := transport.Pipe()
			return replication.NewClient(game, w, conn, nil)
		},
	}
	for firstName, startFirst := range starters {
		for secondName, startSecond := range starters {
			t.Run(firstName+" then "+secondName, func(t *testing.T) {
				world, now := ecs.NewWorld(), time.Unix(1, 0)
				first, err := startFirst(world)
				require.NoError(t, err)
				require.NoError(t, first.Update(now))
				second, err := startSecond(struct{ donburi.World }{world})
				require.NoError(t, err)
				assert.ErrorContains(t, first.Update(now), "give each one of its own")
				assert.NoError(t, second.Update(now))
			})
		}
	}
}

func TestANewServerTakesOverAWorld(t *testing.T) {
	for _, closed := range []bool{true, false} {
		old := startWalkMatch(t, cleanNet)
		old.position.Get(old.spawnUnowned()).X = 7
		old.Run(time.Second)
		if closed {
			require.NoError(t, old.Server.Close(""))
		}
		m := netsim.NewMatch(t, old.game, &netsim.Options{World: old.Server.World()})
		p := m.Join(nil)
		m.Converge()
		assert.Equal(t, 1, p.World().Len())
		assert.Equal(t, closed, errors.Is(old.Server.Update(old.Network.Now()), replication.ErrClosed))
	}
}
