package delta

// Baseline is what both sides know of a value's past. The zero Baseline knows nothing.
type Baseline struct {
	// Age is how many steps old Newer is, or 0 if there is no such row.
	Age int
	// Span is how many steps Older lies before Newer, or 0 if there is no such row.
	Span int

	Newer, Older Row
}

const (
	// MaxRun is the most records in a [Run].
	MaxRun = 64
	// MaxRunLanes keeps a record below 400 bytes, whatever its values.
	MaxRunLanes = 48
)

// Run is consecutive records of one format, with baselines of one age and span. It
// makes the same bits as coding them one by one, several times faster.
type Run struct {
	Scratch Scratch

	Count int
	// Age, above 0, and Span are as in a [Baseline]. Older is not looked at without a span.
	Age, Span          int
	Rows, Newer, Older [MaxRun]*Vector
	// Ends is set by encoding: the writer's length after each record.
	Ends [MaxRun]int32
	// Prefetch are the starts of rows that the caller is about to need. Reading bits leaves
	// the memory idle, so decoding asks for a group of each with every record. Any may be nil.
	Prefetch [3]*Vector
}

// Scratch is the coder's room to work on a run: two groups for each group of each record.
type Scratch [MaxRun * MaxRunLanes / VectorLanes][2]Vector
