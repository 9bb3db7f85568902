package replication

import (
	"errors"
	"reflect"

	"github.com/oyako-net/oyako/replication/internal/session"
)

var (
	// ErrNotAdmitted matches the error of a client that the server has refused.
	ErrNotAdmitted = session.ErrNotAdmitted
	// ErrMismatch also matches that error if the client was built from another declaration or version than the server.
	ErrMismatch = session.ErrMismatch
	// ErrInterrupted matches the error of a client whose connection broke. [Client.Resume] may continue the session.
	ErrInterrupted = session.ErrInterrupted
	// ErrKicked matches the reason why a player left, after [Peer.Kick].
	ErrKicked = errors.New("kicked")
	// ErrUndelivered matches the error of a Close that left reliable messages unconfirmed.
	ErrUndelivered = session.ErrUndelivered
	// ErrClosed is the error of a server or client that has been closed. It does not match
	// transport.ErrClosed, which is about a connection or a listener.
	ErrClosed = session.ErrClosed
)

// mustBeFunction panics if a method was given a nil callback, which would otherwise fail later and far from the mistake.
func mustBeFunction(method string, f any) {
	if reflect.ValueOf(f).IsNil() {
		panic(method + " was given a nil function; give it one, or leave the call out")
	}
}
