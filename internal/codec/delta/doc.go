// Package delta encodes a row of integers in as few bits as it can, given older rows that the receiver is known to hold.
// Snapshots, the uplink and package codec write their records with it.
//
// A record is, for each [Vector] of eight lanes,
//
//	mask      a prefix code: which lanes differ from their prediction
//	residual  for each of those, a prefix-coded size class and raw low bits
//
// followed by the blobs. The predictors and codes come from [CodeTables], which a [Trainer] improves from the records
// that pass through it. The tables hold one model for each [Format] and context, which is the sort of [Baseline] at hand.
package delta
