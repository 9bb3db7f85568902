package handover

import (
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
)

// Spec is what a game says about its own state.
type Spec struct {
	// Avatar is the kind of the entity that each player controls.
	Avatar donburi.IComponentType
	// Carry copies what a player's client knows better than a save, from its old avatar to its new one:
	// the local components, which no save has, and the ClientAuthoritative ones, which a save has as they were a while ago.
	Carry func(from, to *donburi.Entry)
	// Skip lists the kinds that end with their host, such as shots.
	Skip []donburi.IComponentType
	// Progress says in a few words how far the game has come, for the log.
	Progress func(donburi.World) string
}

// Game is a game that can change hosts. It holds no state of play.
type Game struct {
	spec        Spec
	rules       *ecs.Game
	backups     *ecs.RequestType[backup, received]
	successions *ecs.RequestType[succession, received]
	pause       *ecs.ResourceType[pauseState]
}

// pauseState tells a client's systems what its Player knows.
type pauseState struct{ paused bool }

// Declare adds the handover's requests to a game's declaration.
func Declare(rules *ecs.Game, spec Spec) *Game {
	return &Game{
		spec:  spec,
		rules: rules,
		// A backup is long, so it has a channel of its own and holds up no other message.
		backups:     ecs.Request[backup, received](rules, ecs.Channel("backup")),
		successions: ecs.Request[succession, received](rules),
		pause:       ecs.LocalResource[pauseState](rules),
	}
}

// UnlessPaused wraps a frame system that holds rules of the game. Frame systems go on in a pause, and this one waits out a handover.
func (g *Game) UnlessPaused(system func(*ecs.Tick)) func(*ecs.Tick) {
	return func(t *ecs.Tick) {
		if !g.pause.Get(t.World()).paused {
			system(t)
		}
	}
}

// Endpoint is where a player can be reached once it hosts.
type Endpoint struct {
	Address string
	// ServerKey is the public key that its listener proves. A newcomer does not know it, and leaves it empty.
	ServerKey []byte
}

// backup is all that a successor needs to take over. The host sends it to the successor alone.
type backup struct {
	Save []byte
	// Keys are those of all who have ever joined, which the next host must not take for newcomers.
	Keys [][]byte
	// Guests are the players for whom the next host waits.
	Guests []ecs.PeerID
}

// succession tells every player who hosts, and who is next.
type succession struct {
	HostName string
	HostKey  []byte // the ServerKey of the host
	// Successor is Nobody while no player has a backup.
	Successor     ecs.PeerID
	SuccessorName string
	SuccessorAt   Endpoint
}

// received is the answer to both requests. It tells the host that one has arrived.
type received struct{}
