package snapshot

// Len returns how many shapes a side knows.
func (s *Shapes) Len() int { return len(s.byKey) }
