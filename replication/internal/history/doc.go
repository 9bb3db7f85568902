// Package history stores the recent rows of many entities, for package snapshot to use as baselines on both sides.
// An entity has a [Track], which comes from the [Pool] of its format. Rows are numbered by step, which is a snapshot's number.
package history
