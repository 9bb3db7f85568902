package delta

// Format describes the rows of one sort. It is immutable.
type Format struct {
	id       int
	lanes    []Lane
	limits   []int
	vectors  int
	defaults *defaults // how these rows are coded before anything has been learnt
}

// NewFormat describes rows with the given lanes, and blobs of at most the given
// sizes in bytes. Formats that share a [Book] have small, distinct ids.
func NewFormat(id int, lanes []Lane, blobLimits []int) *Format {
	f := &Format{id: id, lanes: lanes, limits: blobLimits, vectors: max(1, (len(lanes)+VectorLanes-1)/VectorLanes)}
	f.defaults = newDefaults(f)
	return f
}

// ID returns the id that NewFormat was given.
func (f *Format) ID() int { return f.id }

// Lanes returns the format's lanes, which must not be changed.
func (f *Format) Lanes() []Lane { return f.lanes }

// BlobLimits returns the size limit of each blob, which must not be changed.
func (f *Format) BlobLimits() []int { return f.limits }

// NewRow returns a row of zeros.
func (f *Format) NewRow() Row {
	return Row{make([]uint32, len(f.lanes)), make([]string, len(f.limits))}
}

// Vectors returns how many groups a padded row has: at least one.
func (f *Format) Vectors() int { return f.vectors }

// Stride returns how many lanes a padded row has.
func (f *Format) Stride() int { return f.vectors * VectorLanes }

// AllowsRuns reports whether the format's records can go in a [Run].
func (f *Format) AllowsRuns() bool {
	return len(f.limits) == 0 && len(f.lanes) > 0 && len(f.lanes) <= MaxRunLanes
}
