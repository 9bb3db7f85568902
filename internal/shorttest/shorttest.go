// Package shorttest thins out the cases of a slow test under go test -short, which is how the tests run under the race
// detector and under emulation. It keeps the same third of them in every run. Without -short it keeps them all.
package shorttest

import (
	"maps"
	"slices"
	"testing"
)

// oneIn is how many cases there are for each that is kept.
const oneIn = 3

// Count returns how many of n seeds or rounds to run.
func Count[N int | uint64](n N) N {
	if !testing.Short() {
		return n
	}
	return (n + oneIn - 1) / oneIn
}

// Cases returns the cases to run: the first, and every third after it.
func Cases[T any](all []T) (kept []T) {
	if !testing.Short() {
		return all
	}
	for chunk := range slices.Chunk(all, oneIn) {
		kept = append(kept, chunk[0])
	}
	return kept
}

// Named is Cases for a map, in the order of its names.
func Named[T any](all map[string]T) map[string]T {
	kept := map[string]T{}
	for _, name := range Cases(slices.Sorted(maps.Keys(all))) {
		kept[name] = all[name]
	}
	return kept
}
