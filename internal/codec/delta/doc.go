// Package delta turns rows of integers into as few bits as it can, given older
// rows that the receiver is known to hold.
//
// A record is, for every eight lanes,
//
//	mask      a prefix code: which lanes differ from their prediction
//	residual  for each of those, a prefix-coded size class and raw low bits
//
// followed by the blobs. The predictors and codes come from a [Book], which a
// [Trainer] improves from the records that pass through it.
package delta
