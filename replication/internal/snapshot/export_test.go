package snapshot

// Len returns how many shapes a side has heard of.
func (s *Shapes) Len() int { return len(s.all) }
