package ecs

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// ErrDeclaration matches every mistake in the declaration of a [Game].
var ErrDeclaration = errors.New("mistake in the game's declaration")

// Game is a declaration that a server and its clients share. It holds no state of play.
//
// Declare everything from one goroutine. Declaring anything, a system or a handler too, panics once
// [Game.Check] has run. From then on the game is safe from any goroutine.
type Game struct {
	compiled
	name       string
	rates      rates
	components []*declaration
	resources  []donburi.IComponentType // the ones that do not travel
	kinds      []*kind
	messages   []*message
	systems    []plan.System
	mistakes   []error // those that show as they are declared

	sealed atomic.Bool
	check  func() error // compiles once
}

// compiled holds the game's plan once Check has succeeded. See [plan.Of].
type compiled = plan.Private[*plan.Plan]

type rates struct{ tick, send, clientSend int }

// GameOption is a setting of a [Game].
type GameOption interface{ applyToGame(*rates) }

type gameOption func(*rates)

func (f gameOption) applyToGame(r *rates) { f(r) }

// TickRate sets how many times a second the systems run, up to 240. The default is 60.
func TickRate(perSecond int) GameOption {
	return gameOption(func(r *rates) { r.tick = perSecond })
}

// SendRate sets how many snapshots the server sends a second. The default is 30,
// or the tick rate if that is lower.
func SendRate(perSecond int) GameOption {
	return gameOption(func(r *rates) { r.send = perSecond })
}

// ClientSendRate sets how many times a second a client sends its inputs: at least a
// twelfth of the tick rate. Within that, its default is SendRate's.
func ClientSendRate(perSecond int) GameOption {
	return gameOption(func(r *rates) { r.clientSend = perSecond })
}

// NewGame starts a declaration. Mistakes in it are reported by [Game.Check].
func NewGame(name string, opts ...GameOption) *Game {
	g := &Game{name: name}
	for _, opt := range given(g, "the game", opts) {
		opt.applyToGame(&g.rates)
	}
	g.check = sync.OnceValue(func() error {
		g.sealed.Store(true)
		p, err := compile(g)
		g.compiled = plan.Wrap(p)
		return err
	})
	return g
}

// Check ends the declaration and reports every mistake in it, each with its
// place and its mend. Starting a server or a client calls it.
func (g *Game) Check() error { return g.check() }

// Name returns the game's name.
func (g *Game) Name() string { return g.name }

// TickRate returns the number of ticks in a second.
func (g *Game) TickRate() int { return g.rates.withDefaults().tick }

// given returns the options that are not nil, and notes any other as a mistake.
func given[O comparable](g *Game, subject string, opts []O) []O {
	var none O
	if slices.Contains(opts, none) {
		g.mistakes = append(g.mistakes, fmt.Errorf("%s %s", subject, nilOption))
	}
	return slices.DeleteFunc(slices.Clone(opts), func(opt O) bool { return opt == none })
}

func (g *Game) mustBeOpen(what string) {
	if g.sealed.Load() {
		panic(fmt.Sprintf("ecs: %s is declared after game %q has started; declare it before the first server or client", what, g.name))
	}
}

// AddSystem adds shared systems. They run on the server; on a client, ahead of
// the server, for what that client predicts; and again after a correction.
// Systems of all sorts run in the order in which they were added.
func (g *Game) AddSystem(systems ...func(*Tick)) { g.add(plan.SharedSystem, systems) }

// AddServerSystem adds systems that run on the server alone, once a tick.
func (g *Game) AddServerSystem(systems ...func(*Tick)) { g.add(plan.ServerSystem, systems) }

// AddClientSystem adds systems that run on each client once a tick, and are never replayed.
func (g *Game) AddClientSystem(systems ...func(*Tick)) { g.add(plan.ClientSystem, systems) }

// AddFrameSystem adds systems that run at the end of each client Update, on the values to be shown.
// They may write what the game may write between Updates: local and ClientSimulated
// components, and the player's own inputs and ClientAuthoritative components.
func (g *Game) AddFrameSystem(systems ...func(*Tick)) { g.add(plan.FrameSystem, systems) }

func (g *Game) add(s plan.SystemType, systems []func(*Tick)) {
	g.mustBeOpen("a system")
	for _, run := range systems {
		if run == nil {
			g.mistakes = append(g.mistakes, fmt.Errorf("system %d is nil; drop it", len(g.systems)+1))
		}
		g.systems = append(g.systems, plan.System{Type: s, Func: run, Run: func(t *plan.Tick) { run((*Tick)(t)) }})
	}
}
