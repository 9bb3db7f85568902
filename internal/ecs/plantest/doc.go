// Package plantest describes a side's replicated state, so that the tests of package record and of the demo games can
// compare a replay with the server that was recorded.
package plantest
