// Package delta is the contract of the coder that turns rows of integers into bits, given older
// rows that the receiver is known to hold. The coder itself is codec/internal/entropy.
package delta

import "github.com/oyako-net/oyako/internal/bitio"

// Package codec sets these as it is initialized, and nothing changes them afterwards.
var (
	// FirstBook is the book that everyone starts with.
	FirstBook Book
	// NewTrainer returns a trainer whose book is FirstBook.
	NewTrainer func() Trainer
	// NewDefaults makes [Format.Defaults].
	NewDefaults func(*Format) any
	// MaxBytes bounds the size of a record with the given lanes and blobs.
	MaxBytes func(lanes []Lane, blobLimits []int) int
)

// Book holds the predictors and codes for every format. Both sides must use the same
// book for a record. Books are immutable and comparable. Malformed input fails the reader.
//
// Baselines go by value, since whatever an interface is given a pointer to lives on the heap.
type Book interface {
	// Encode appends the record that turns base into row.
	Encode(w *bitio.Writer, f *Format, row Row, base Baseline)
	// Decode reads a record into row, which is none of base's.
	Decode(r *bitio.Reader, f *Format, row Row, base Baseline)
	// EncodeRun is Encode for a run.
	EncodeRun(w *bitio.Writer, f *Format, run *Run)
	// DecodeRun is Decode for a run. It pads the rows.
	DecodeRun(r *bitio.Reader, f *Format, run *Run)
	// Skim passes over a record without decoding it. After each piece it says whose
	// that was: a lane's, a blob's (numbered on from the lanes), or [Mask].
	Skim(r *bitio.Reader, f *Format, base Baseline, passed func(column int))

	// WriteChanges appends what a holder of old, an ancestor of this book, lacks.
	// It calls name to write which format a change is for.
	WriteChanges(w *bitio.Writer, old Book, name func(*Format))
	// ReadChanges returns the book that WriteChanges described to a holder of this one.
	// It calls named to read which format a change is for; nil means an unknown one.
	ReadChanges(r *bitio.Reader, named func() *Format) (Book, error)
}

// Mask is what [Book.Skim] calls a record's masks.
const Mask = -1

// Trainer learns a better [Book] from the records that are sent. It is not safe for concurrent use.
type Trainer interface {
	// Encode is [Book.Encode], and learns from the record.
	Encode(w *bitio.Writer, b Book, f *Format, row Row, base Baseline)
	// EncodeRun is [Book.EncodeRun], and learns from the records.
	EncodeRun(w *bitio.Writer, b Book, f *Format, run *Run)
	// Step does a bounded piece of learning. Call it once after each snapshot.
	Step()
	// Book returns the best book so far.
	Book() Book
}
