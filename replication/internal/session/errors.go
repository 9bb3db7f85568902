package session

import "errors"

// Package replication exports these errors under the same names, and documents them.
var (
	ErrNotAdmitted = errors.New("refused by the server")
	ErrMismatch    = errors.New("the client and the server were built differently")
	ErrInterrupted = errors.New("connection interrupted")
	ErrUndelivered = errors.New("reliable messages may not have arrived")
	ErrClosed      = errors.New("closed")
)

// The reasons with which a pending connection is closed.
const (
	// ReasonVersion starts the reason for a client with another wire version. It must never change.
	ReasonVersion = "wire version"
	// ReasonGameVersion starts the reason for a client of a version that the game does not accept.
	ReasonGameVersion = "this server is for version"
	ReasonShutDown    = "the server has shut down"
	ReasonBusy        = "the server is busy; try again"
	ReasonAdmitFailed = "the server failed while admitting the client"
	ReasonTimeout     = "the client did not introduce itself in time"
	ReasonSessionOver = "the session has ended; join again"
	ReasonTooMuchData = "the client sent too much before it was admitted"
	ReasonTakenOver   = "the player has joined again from somewhere else"
	ReasonSuperseded  = "the session was resumed on another connection"
)
