package plan

// Private lets a public type carry something that only this module can take out.
// Embed it under an unexported alias, and nothing shows in the type's API.
type Private[T any] struct{ value T }

// HasPrivate is a type that embeds a Door.
type HasPrivate[T any] interface{ unwrap() T }

func (d Private[T]) unwrap() T { return d.value }

func (d *Private[T]) put(inside T) { d.value = inside }

// SetPrivate replaces what is behind a door.
func SetPrivate[T any](d interface{ put(T) }, inside T) { d.put(inside) }

// Wrap puts a value behind a door.
func Wrap[T any](inside T) Private[T] { return Private[T]{inside} }

// Unwrap returns what is behind a door.
func Unwrap[T any](d HasPrivate[T]) T { return d.unwrap() }
