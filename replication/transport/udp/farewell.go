package udp

import (
	"strings"

	"github.com/oyako-net/oyako/replication/transport"
)

// goodbyeCopies is how often a goodbye is sent, since nothing acknowledges it.
const goodbyeCopies = 3

// A farewell spaces out the copies of a goodbye, so that one burst of loss does
// not take them all. Its zero value has nothing to say.
type farewell struct {
	reason    []byte // not nil while a copy is pending
	due, held int    // copies
}

func newFarewell(reason string) farewell {
	return farewell{reason: []byte(cutReason(reason)), due: 1, held: goodbyeCopies - 1}
}

// release makes up to n more copies due, and reports whether any was left.
func (f *farewell) release(n int) bool {
	n = min(n, f.held)
	f.due, f.held = f.due+n, f.held-n
	return n > 0
}

// take returns the body of a goodbye, or nil if none is due.
func (f *farewell) take() []byte {
	if f.due == 0 {
		return nil
	}
	f.due--
	return f.reason
}

func (f *farewell) pending() bool { return f.due+f.held > 0 }

// cutReason leaves at most [transport.MaxReason] bytes, all of whole characters.
func cutReason(reason string) string {
	return strings.ToValidUTF8(reason[:min(len(reason), transport.MaxReason)], "")
}
