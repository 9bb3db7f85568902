//go:build !js

package handover

import (
	"cmp"
	"crypto/ed25519"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/transport"
)

// admissionTimeout is how long a player waits to be let in. A successor may notice a crash later than the others.
const admissionTimeout = 5 * time.Second

var (
	// ErrLeft says that the player has left, as Quit asked.
	ErrLeft = errors.New("the player has left")
	// ErrNoHost says that the host has gone, and that no successor has let this player in.
	ErrNoHost = errors.New("nobody hosts the game")
)

// Options describe one player. Only Server and Log may be left out.
type Options struct {
	Name string
	// Listener is open from the start, at At, and stays the caller's to close. Players who
	// reach it before this one has noticed that it must host wait in its backlog.
	Listener transport.Listener
	At       Endpoint
	// Dial connects to a host, which must prove the ServerKey if there is one. Update waits
	// for it, since a bot has nothing else to do; a game with a screen would dial on another goroutine.
	Dial func(Endpoint) (transport.Conn, error)

	// Server adjusts the server, should this player host. Its Admit is given the player's name as the token.
	Server replication.ServerOptions
	// SetUp is given each new server, after any save has been loaded. It must spawn only what is lacking.
	SetUp func(*replication.Server)
	// Play is given each new client. Frame is called before each of its Updates.
	Play func(*replication.Client) (frame func())
	// Log is told who hosts, and of each handover. By default nothing is logged.
	Log *slog.Logger
}

// Player is one player of a game, through all its hosts. It belongs to one goroutine:
// call Host or Join, then Update once a frame until that fails. To leave, call Quit and go on with Update.
type Player struct {
	game    *Game
	opts    Options
	private ed25519.PrivateKey
	host    *host // nil unless this player hosts
	left    bool

	// These start afresh with each client.
	client     *replication.Client
	frame      func()
	dialed     Endpoint
	dialedAt   time.Time // zero until the client's first Update
	succession succession
	backup     *backup // the newest, if the host has sent any

	// These last from one client to the next.
	oldAvatar *donburi.Entry // in an earlier client's world, which no longer changes; nil once it has been carried over
	fallbacks []Endpoint     // where to try next, should this client not be admitted
	stoppedAt time.Time      // when the game stopped for a handover; zero while it runs
}

// Host starts a new game, with this player as its host.
func (g *Game) Host(opts Options) (*Player, error) {
	p := g.newPlayer(opts)
	return p, p.startHosting(nil, time.Time{})
}

// Join starts joining the game at an address.
func (g *Game) Join(address string, opts Options) (*Player, error) {
	p := g.newPlayer(opts)
	return p, p.dial(Endpoint{Address: address})
}

func (g *Game) newPlayer(opts Options) *Player {
	opts.Log = cmp.Or(opts.Log, slog.New(slog.DiscardHandler))
	_, private, _ := ed25519.GenerateKey(nil) // the system's random source does not fail
	return &Player{game: g, opts: opts, private: private}
}

// Client returns the player's present client. Each host has a new one, with a new world.
func (p *Player) Client() *replication.Client { return p.client }

// Server returns the player's server, or nil if it does not host.
func (p *Player) Server() *replication.Server {
	if p.host == nil {
		return nil
	}
	return p.host.server
}

// IsPlaying reports whether the player has its avatar, in a game that runs.
func (p *Player) IsPlaying() bool {
	_, ok := p.client.Mine(p.game.spec.Avatar)
	return ok && p.client.Speed() > 0
}

// Progress says how far the game has come, as this player sees it.
func (p *Player) Progress() string { return p.game.spec.Progress(p.client.World()) }

// Quit starts to leave. A host needs some more Updates, to hand the game over.
func (p *Player) Quit(now time.Time) {
	if p.host == nil {
		_ = p.client.Close() // a guest's undelivered messages do not matter
		p.left = true
	} else if !p.host.isQuitting() {
		p.host.quit(now)
	}
}

// Update runs one frame: of the server if this player hosts, and then of the client. Do not call it after it has failed.
func (p *Player) Update(now time.Time) error {
	if p.left {
		return ErrLeft
	}
	if p.host != nil {
		if err := p.host.update(now); err != nil {
			return err
		}
	}
	if p.dialedAt.IsZero() {
		p.dialedAt = now
	}
	p.game.pause.Get(p.client.World()).paused = !p.IsPlaying()
	p.frame()
	err := p.client.Update(now)

	goodbye, isGoodbye := errors.AsType[*transport.GoodbyeError](err)
	hostLeft := isGoodbye && goodbye.Reason == hostHasLeft
	admitted := p.client.ID() != ecs.Nobody
	switch {
	case p.host != nil && p.host.isQuitting():
		return nil // its own player leaves before the server closes
	case !admitted && err != nil:
		return p.tryFallbacks(err)
	case !admitted && now.Sub(p.dialedAt) > admissionTimeout:
		return p.tryFallbacks(fmt.Errorf("the player at %s does not host", p.dialed.Address))
	case hostLeft || errors.Is(err, replication.ErrInterrupted):
		return p.followSuccessor(now, hostLeft)
	case err == nil && !p.stoppedAt.IsZero() && p.IsPlaying():
		p.opts.Log.Info("the game goes on", "after", now.Sub(p.stoppedAt).Round(time.Millisecond), "at", p.Progress())
		p.stoppedAt = time.Time{}
	}
	return err
}

// followSuccessor takes the game over, or goes to the player who does.
func (p *Player) followSuccessor(now time.Time, saidGoodbye bool) error {
	p.opts.Log.Info("the host has gone", "goodbye", saidGoodbye)
	if p.stoppedAt.IsZero() {
		p.stoppedAt = now
	}
	if avatar, ok := p.client.Mine(p.game.spec.Avatar); ok {
		p.oldAvatar = avatar
	}
	next := p.succession
	if next.Successor == p.client.ID() && p.backup != nil {
		_ = p.client.Close() // its session has ended already
		return p.startHosting(p.backup, now)
	}
	p.fallbacks = nil
	if next.Successor != ecs.Nobody {
		p.fallbacks = append(p.fallbacks, next.SuccessorAt)
	}
	if !saidGoodbye {
		// It may have been only this player's line that broke.
		p.fallbacks = append(p.fallbacks, Endpoint{Address: p.dialed.Address, ServerKey: next.HostKey})
	}
	return p.tryFallbacks(errors.New("the host had no successor"))
}

// tryFallbacks gives the present client up, for a reason, and dials the next host that answers.
func (p *Player) tryFallbacks(why error) error {
	_ = p.client.Close() // it has no session
	if p.stoppedAt.IsZero() {
		return why // it has never been in the game
	}
	for len(p.fallbacks) > 0 {
		next := p.fallbacks[0]
		p.fallbacks = p.fallbacks[1:]
		why = p.dial(next)
		if why == nil {
			return nil
		}
	}
	return fmt.Errorf("%w: %w", ErrNoHost, why)
}

// startHosting starts a server, from a backup or else with a new game, and joins it.
func (p *Player) startHosting(b *backup, now time.Time) error {
	h, err := newHost(p.game, &p.opts, string(p.publicKey()))
	if err != nil {
		return err
	}
	if b != nil {
		if err := h.restore(b, now); err != nil {
			return err
		}
	}
	p.opts.SetUp(h.server)
	p.host, p.fallbacks = h, nil
	p.opts.Log.Info("hosting", "addr", p.opts.At.Address, "tick", h.server.Tick())
	return p.startClient(h.server.Connect(), p.opts.At)
}

func (p *Player) publicKey() ed25519.PublicKey { return p.private.Public().(ed25519.PublicKey) }

func (p *Player) dial(to Endpoint) error {
	conn, err := p.opts.Dial(to)
	if err != nil {
		return err
	}
	return p.startClient(conn, to)
}

// startClient joins a host with a new client, on a new world.
func (p *Player) startClient(conn transport.Conn, to Endpoint) error {
	token := claim{Key: p.publicKey(), Name: p.opts.Name, For: to.ServerKey, At: p.opts.At}.sign(p.private)
	client, err := replication.NewClient(p.game.rules, ecs.NewWorld(), conn, &replication.ClientOptions{Token: token})
	if err != nil {
		return errors.Join(err, conn.Close(""))
	}
	p.client = client
	p.dialed, p.dialedAt = to, time.Time{}
	p.succession, p.backup = succession{HostKey: to.ServerKey}, nil

	client.OnSpawn(p.carryOver)
	p.game.backups.On(client, func(_ *ecs.Tick, m ecs.Received[backup], reply *ecs.Reply[received]) {
		p.backup = &m.Value
		reply.Send(received{})
	})
	p.game.successions.On(client, func(_ *ecs.Tick, m ecs.Received[succession], reply *ecs.Reply[received]) {
		p.succession = m.Value
		p.opts.Log.Info("in the game", "host", m.Value.HostName, "successor", cmp.Or(m.Value.SuccessorName, "none"))
		reply.Send(received{})
	})
	p.frame = p.opts.Play(client)
	return nil
}

// carryOver gives the player's avatar what its old client knew, before any system has run on it.
func (p *Player) carryOver(e *donburi.Entry) {
	if p.oldAvatar != nil && ecs.IsMine(e) && e.HasComponent(p.game.spec.Avatar) {
		p.game.spec.Carry(p.oldAvatar, e)
		p.oldAvatar = nil
	}
}
