// Package schema compiles a Go type and its `net` tags into a [Schema], which moves the type's values to and from
// rows of integers. Package ecs compiles components with it, and package codec the values of a stream.
package schema
