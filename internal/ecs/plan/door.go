package plan

// Door lets a public type carry something that only this module can take out.
// Embed it under an unexported alias, and nothing shows in the type's API.
type Door[T any] struct{ inside T }

// Doorway is a type that embeds a Door.
type Doorway[T any] interface{ open() T }

func (d Door[T]) open() T { return d.inside }

func (d *Door[T]) put(inside T) { d.inside = inside }

// Put replaces what is behind a door.
func Put[T any](d interface{ put(T) }, inside T) { d.put(inside) }

// Behind puts a value behind a door.
func Behind[T any](inside T) Door[T] { return Door[T]{inside} }

// Open returns what is behind a door.
func Open[T any](d Doorway[T]) T { return d.open() }
