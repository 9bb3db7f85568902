// Apicheck compares the exported API of some packages with a baseline in text. The script .ci/api runs it.
//
//	apicheck [-record] baseline packages...
//
// It fails if a line of the baseline no longer holds, or if the API has a feature that the baseline lacks. With -record
// it adds the new features instead, unless a line no longer holds. Commands and internal packages are skipped.
//
// The baseline has one sorted line for each feature:
//
//	pkg ecs, const Nobody PeerID = 0
//	pkg ecs, type Received[$0 any] struct, Value $0
//	pkg ecs, type Flag implements Option
//	pkg replication, method (*Server) Update(time.Time) error
//
// A line holds only what a program can see. Parameters have no names, type parameters are numbered, aliases are
// resolved, and a promoted method looks like any other. An unexported or internal type appears only if the API
// mentions it. It then gets lines of its own, under the name of its exported alias if it has one.
//
// The packages are loaded for the current GOOS and GOARCH.
package main
