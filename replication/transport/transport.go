package transport

import "errors"

// Conn is a connection to one remote side. Its methods never wait for that side. Send
// and Receive each belong to one goroutine at a time; Info and Close are safe from any.
type Conn interface {
	// Send queues a copy of datagram, or drops it if the queue is full. It fails
	// with [ErrTooLarge] beyond [Info.MaxPayload], and once the connection has ended.
	Send(datagram []byte) error

	// Receive returns the next datagram, valid until the next call, or nil if none
	// is waiting; an empty datagram is not nil. Once the connection has ended and
	// its datagrams have been read, the error matches [ErrClosed].
	Receive() ([]byte, error)

	// Info describes the connection as it is now. It does not allocate.
	Info() Info

	// Close ends the connection and tries to tell the remote side why. A reason
	// is cut to [MaxReason] bytes of valid UTF-8. Closing twice does nothing.
	Close(reason string) error
}

// Listener yields the connections that clients open. Accept belongs to one
// goroutine at a time; Close is safe from any.
type Listener interface {
	// Accept returns the next new connection, or nil if none is waiting. It never
	// blocks. After Close the error matches [ErrClosed].
	Accept() (Conn, error)

	// Close stops listening and ends every connection of this listener. It may
	// wait briefly for its goodbyes to leave. Closing twice does nothing.
	Close() error
}

// Info describes a connection.
type Info struct {
	// Transport is a short name, such as "udp".
	Transport string
	// Remote is the other side's address, for logs.
	Remote string
	// MaxPayload is the largest datagram that Send takes, in bytes: at least [MinPayload].
	MaxPayload int
	// Overhead is what each datagram costs on the network beyond its payload, in
	// bytes: IP and UDP or TCP headers, framing and encryption.
	Overhead int
	// Budget is how many bytes a second the transport can carry without queueing,
	// or 0 if it knows of no limit.
	Budget int
}

// Limits that every transport shares, in bytes.
const (
	// DefaultMTU is the size of a datagram, the transport's own bytes included,
	// that crosses the internet without being fragmented.
	DefaultMTU = 1200
	// MinMTU is the smallest MTU that a transport may be given.
	MinMTU = 508
	// MinPayload is the least that a connection's [Info.MaxPayload] may be.
	MinPayload = MinMTU - 28
	// MaxReason is the longest reason that Close passes on.
	MaxReason = 400
)

var (
	// ErrClosed matches every error that says a connection or listener has ended.
	ErrClosed = errors.New("connection closed")
	// ErrTooLarge is returned for a datagram beyond [Info.MaxPayload].
	ErrTooLarge = errors.New("datagram is larger than the connection's payload size")
)

// GoodbyeError says that the remote side closed the connection on purpose. A
// connection that timed out or broke ends with some other error.
type GoodbyeError struct {
	// Reason is the remote side's own text.
	Reason string
}

// Error quotes the reason.
func (e *GoodbyeError) Error() string {
	if e.Reason == "" {
		return "closed by the other side"
	}
	return "closed by the other side: " + e.Reason
}

// Is makes the error match [ErrClosed].
func (*GoodbyeError) Is(target error) bool { return target == ErrClosed }
