package link

import (
	"strings"

	"github.com/oyako-net/oyako/replication/transport"
)

// Goodbye is the error for a goodbye that the other side sent with this reason.
func Goodbye(reason string) error {
	return &transport.GoodbyeError{Reason: fit(reason)}
}

// fit cuts a reason to [transport.MaxReason] bytes of whole characters. A
// browser drops the connection over text that is not UTF-8.
func fit(reason string) string {
	return strings.ToValidUTF8(reason[:min(len(reason), transport.MaxReason)], "")
}
