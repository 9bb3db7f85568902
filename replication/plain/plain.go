package plain

import (
	"time"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication/internal/gateway"
	"github.com/oyako-net/oyako/replication/transport"
)

// Options adjust how plain clients are served. Zero or less in a field selects its default.
type Options struct {
	// Origins lists whose pages may open a WebSocket besides the server's own:
	// "https://game.example", "https://*.game.example", or "*" for all.
	Origins []string
	// MaxClients is how many connections there may be at once, admitted or not,
	// and how many sessions may wait to be resumed. The default is 1,024.
	MaxClients int
	// Frames and Bytes are how much is read from a client in a second, with a burst
	// of one second's worth. The rest has to wait. The defaults are 1,000 and 512 KiB.
	Frames, Bytes int
	// Timeout is how long a client may send nothing, and how long its session waits to be resumed
	// after a break. The server's Grace limits that too. The default is 30 s.
	Timeout time.Duration
}

// Listener is an HTTP handler for plain clients, and the [transport.Listener] through which
// one server gets them. It is safe from any goroutine.
type Listener struct{ inner *gateway.Listener }

// NewListener returns a listener for a server of the game. It opens no socket. The options may be nil.
func NewListener(game *ecs.Game, opts *Options) (*Listener, error) {
	inner, err := gateway.NewListener(game, (*gateway.Options)(opts))
	if err != nil {
		return nil, err
	}
	return &Listener{inner}, nil
}

// Accept implements [transport.Listener].
func (l *Listener) Accept() (transport.Conn, error) { return l.inner.Accept() }

// Close implements [transport.Listener]. Each client hears of it within a tick.
func (l *Listener) Close() error { return l.inner.Close() }
