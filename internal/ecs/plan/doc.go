// Package plan holds a compiled game, the [Plan], and the state of one world that runs it, the [Instance].
//
// Package ecs compiles a game into a plan, and the options of package systems fill in its [ComponentOptions].
// Package replication runs the plan, and implements the [Driver] through which systems act on a server or client.
// The types are here so that those three can share them without showing them to games.
package plan
