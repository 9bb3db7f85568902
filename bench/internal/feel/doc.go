// Package feel is the command "bench feel", which measures what a player notices of a bad network. Its
// players are scripts that write inputs and read the world between Updates, as a game draws it.
package feel
