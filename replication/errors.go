package replication

import "errors"

var (
	// ErrNotAdmitted matches the error of a client that the server would not have.
	ErrNotAdmitted = errors.New("refused by the server")
	// ErrMismatch matches, besides, that of one built from another declaration or version than the server.
	ErrMismatch = errors.New("the client and the server were built differently")
	// ErrInterrupted matches the error of a client whose connection broke. [Client.Resume] may mend it.
	ErrInterrupted = errors.New("connection interrupted")
	// ErrKicked matches the reason why a player left, after [Peer.Kick].
	ErrKicked = errors.New("kicked")
	// ErrUndelivered matches the error of a Close that left reliable messages unconfirmed.
	ErrUndelivered = errors.New("reliable messages may not have arrived")
	// ErrClosed is the error of a server or client that has been closed. It does not match
	// transport.ErrClosed, which is about a connection or a listener.
	ErrClosed = errors.New("closed")
)
