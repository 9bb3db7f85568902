package udp

import (
	"errors"
	"slices"
	"syscall"
)

// datagramErrors are the errors by which a read reports one datagram that was too large, or one ICMP
// message about a datagram that was sent. Windows' numbers mean nothing on other systems.
var datagramErrors = []syscall.Errno{
	syscall.EMSGSIZE,
	syscall.ECONNREFUSED,
	syscall.ECONNRESET,
	syscall.ENETUNREACH,
	syscall.EHOSTUNREACH,

	10040, // WSAEMSGSIZE: larger than the buffer. Other systems cut such a datagram short
	10051, // WSAENETUNREACH
	10052, // WSAENETRESET: its time to live ran out
	10054, // WSAECONNRESET: nobody listens on that port
	10061, // WSAECONNREFUSED
	10065, // WSAEHOSTUNREACH
}

// isDatagramError reports whether a read's error is about one datagram, and not about the socket.
// Anyone on the network can cause such errors, so they must not delay the next read.
func isDatagramError(err error) bool {
	errno, ok := errors.AsType[syscall.Errno](err)
	return ok && slices.Contains(datagramErrors, errno)
}
