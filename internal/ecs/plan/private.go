package plan

// Private lets a public type carry a value that only this module can take out. Embed it
// under an unexported alias, and nothing shows in the type's API.
type Private[T any] struct{ value T }

// HasPrivate is any type that embeds a Private[T].
type HasPrivate[T any] interface{ unwrap() T }

func (p Private[T]) unwrap() T { return p.value }

func (p *Private[T]) set(value T) { p.value = value }

// Wrap returns a Private that holds value.
func Wrap[T any](value T) Private[T] { return Private[T]{value} }

// Unwrap returns the value that a public type carries.
func Unwrap[T any](public HasPrivate[T]) T { return public.unwrap() }

// SetPrivate replaces the value that a public type carries.
func SetPrivate[T any](public interface{ set(T) }, value T) { public.set(value) }

// Of checks an *ecs.Game, and returns its plan. It takes an interface because package ecs imports this one.
func Of(game interface {
	HasPrivate[*Plan]
	Check() error
},
) (*Plan, error) {
	if err := game.Check(); err != nil {
		return nil, err
	}
	return game.unwrap(), nil
}

// InstanceRef makes a public type that embeds it an ecs.Side. It works like a Private that holds an instance,
// but has a method of another name, so that a type can embed both.
type InstanceRef struct{ inst *Instance }

// HasInstance is any type that embeds an InstanceRef.
type HasInstance interface{ instance() *Instance }

func (r InstanceRef) instance() *Instance { return r.inst }

// InstanceOf returns the instance behind an ecs.Side.
func InstanceOf(side HasInstance) *Instance { return side.instance() }

// Tick is the underlying type of ecs.Tick, so that an instance can hold what its systems receive.
type Tick struct {
	_ [0]func() // not comparable, so that it may gain any field
	instanceRef
}

// instanceRef keeps the embedded field out of ecs.Tick's API.
type instanceRef = InstanceRef

// Instance returns the instance that holds t.
func (t *Tick) Instance() *Instance { return t.inst }
