// Package deadreckon runs a systems.Simulate component forward from its last anchor. Package clientworld
// does so to get the value; package serverworld does the same, to learn when clients need a new anchor.
package deadreckon
