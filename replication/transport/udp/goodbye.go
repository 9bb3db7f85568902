package udp

// goodbyeCopies is how often a goodbye is sent, since nothing acknowledges it.
const goodbyeCopies = 3

// A goodbyeSender spaces out the copies of a goodbye, so that one burst of loss does
// not drop them all. Its zero value has nothing to send.
type goodbyeSender struct {
	reason    []byte // not nil while a copy is pending
	due, held int    // copies to send now, and later
}

// release makes up to n more copies due, and reports whether any was left.
func (g *goodbyeSender) release(n int) bool {
	n = min(n, g.held)
	g.due += n
	g.held -= n
	return n > 0
}

// take returns the body of a goodbye, or nil if none is due.
func (g *goodbyeSender) take() []byte {
	if g.due == 0 {
		return nil
	}
	g.due--
	return g.reason
}

func (g *goodbyeSender) pending() bool { return g.due+g.held > 0 }
