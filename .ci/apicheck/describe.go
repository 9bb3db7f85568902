package main

import (
	"fmt"
	"go/types"
	"slices"
	"strings"
)

// features maps each line that holds of an API to whether the baseline needs it.
type features map[string]need

type need int

const (
	required need = iota // the check fails until the line is recorded
	optional             // recorded along with the others, but the check passes without it
	implied              // a weaker form of another line: never added, but an older baseline may have it
)

// describer collects the features of one module.
type describer struct {
	module   string
	features features
	defined  []*types.Named                      // the types to describe; it grows as hidden ones are mentioned
	aliases  map[*types.TypeName]*types.TypeName // for a hidden type, the exported alias that names it
	pkg      *types.Package                      // the package whose lines are being written
}

// describe returns the features of a module's public packages.
func describe(module string, packages []*types.Package) features {
	d := &describer{module: module, features: features{}, aliases: map[*types.TypeName]*types.TypeName{}}
	for _, pkg := range packages {
		d.findAliases(pkg)
	}
	for _, pkg := range packages {
		d.pkg = pkg
		d.add(required, "package %s", pkg.Name())
		for _, name := range pkg.Scope().Names() {
			if obj := pkg.Scope().Lookup(name); obj.Exported() {
				d.object(obj)
			}
		}
	}
	for i := 0; i < len(d.defined); i++ {
		d.definedType(d.defined[i])
	}
	for _, t := range d.defined {
		for _, iface := range d.defined {
			d.implements(t, iface)
		}
	}
	return d.features
}

func (d *describer) add(n need, format string, args ...any) {
	d.features["pkg "+d.path(d.pkg)+", "+fmt.Sprintf(format, args...)] = n
}

// enqueue has a type described, once.
func (d *describer) enqueue(t *types.Named) {
	if !slices.Contains(d.defined, t) {
		d.defined = append(d.defined, t)
	}
}

// findAliases notes which of the module's hidden types a package exports by an alias. The first alias of each names it.
func (d *describer) findAliases(pkg *types.Package) {
	for _, name := range pkg.Scope().Names() {
		alias, ok := pkg.Scope().Lookup(name).(*types.TypeName)
		if !ok || !alias.Exported() {
			continue
		}
		t, ok := types.Unalias(alias.Type()).(*types.Named)
		if ok && d.hiddenInModule(t.Obj()) && t.TypeArgs().Len() == 0 && d.aliases[t.Obj()] == nil {
			d.aliases[t.Obj()] = alias
		}
	}
}

// declaration returns the name by which programs know a type.
func (d *describer) declaration(t *types.Named) *types.TypeName {
	if alias := d.aliases[t.Obj()]; alias != nil {
		return alias
	}
	return t.Obj()
}

func (d *describer) object(obj types.Object) {
	switch obj := obj.(type) {
	case *types.Const:
		d.add(required, "const %s %s = %s", obj.Name(), d.format(obj.Type()), obj.Val().ExactString())
	case *types.Var:
		d.add(required, "var %s %s", obj.Name(), d.format(obj.Type()))
	case *types.Func:
		d.add(required, "func %s%s%s", obj.Name(), d.typeParams(obj.Signature().TypeParams()), d.signature(obj.Signature()))
	case *types.TypeName:
		if t, ok := types.Unalias(obj.Type()).(*types.Named); ok && d.declaration(t) == obj {
			d.enqueue(t)
		} else if alias, ok := obj.Type().(*types.Alias); ok {
			d.add(required, "type %s%s = %s", obj.Name(), d.typeParams(alias.TypeParams()), d.format(alias))
		}
	}
}

func (d *describer) definedType(t *types.Named) {
	d.pkg = d.declaration(t).Pkg()
	head := "type " + d.declaration(t).Name() + d.typeParams(t.TypeParams())
	switch underlying := t.Underlying().(type) {
	case *types.Interface:
		d.interfaceType(head+" interface", underlying)
		return
	case *types.Struct:
		d.structType(head+" struct", t)
	default:
		d.add(required, "%s %s", head, d.format(underlying))
	}

	receiver := d.receiver(t)
	ofValue := types.NewMethodSet(t)
	for method := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		if !method.Obj().Exported() {
			continue
		}
		name := method.Obj().Name()
		signature := d.signature(method.Type().(*types.Signature))
		onPointer := required
		if ofValue.Lookup(nil, name) != nil {
			d.add(required, "method (%s) %s%s", receiver, name, signature)
			onPointer = implied
		}
		d.add(onPointer, "method (*%s) %s%s", receiver, name, signature)
	}
}

func (d *describer) structType(head string, t *types.Named) {
	d.add(required, "%s", head)

	// A generic struct counts as comparable if it is so with comparable type arguments.
	ints := slices.Repeat([]types.Type{types.Typ[types.Int]}, t.TypeParams().Len())
	if types.Comparable(instantiate(t, ints)) {
		d.add(optional, "%s, comparable", head)
	}

	for _, name := range fieldNames(t, map[*types.Struct]bool{}) {
		obj, index, _ := types.LookupFieldOrMethod(t, true, nil, name)
		field, ok := obj.(*types.Var)
		if !ok {
			continue // ambiguous, or shadowed by a method
		}
		text := name + " " + d.format(field.Type())
		switch {
		case len(index) > 1:
			d.add(required, "%s, promoted %s", head, text)
		case field.Embedded():
			d.add(required, "%s, embedded %s", head, text)
			d.add(implied, "%s, %s", head, text)
			d.add(implied, "%s, promoted %s", head, text)
		default:
			d.add(required, "%s, %s", head, text)
			d.add(implied, "%s, promoted %s", head, text)
		}
	}
}

// fieldNames returns the names of the exported fields of a struct, and of the structs that it embeds at any depth.
func fieldNames(t types.Type, seen map[*types.Struct]bool) []string {
	if pointer, ok := t.Underlying().(*types.Pointer); ok {
		t = pointer.Elem()
	}
	s, ok := t.Underlying().(*types.Struct)
	if !ok || seen[s] {
		return nil
	}
	seen[s] = true
	var names []string
	for field := range s.Fields() {
		if field.Exported() {
			names = append(names, field.Name())
		}
		if field.Embedded() {
			names = append(names, fieldNames(field.Type(), seen)...)
		}
	}
	return names
}

// interfaceType writes a line for each exported method. Unless the interface is sealed by an unexported method, programs
// may implement it, so one more line lists all its methods, and stops holding when it gains one.
func (d *describer) interfaceType(head string, t *types.Interface) {
	if terms := d.typeTerms(t); len(terms) > 0 {
		head += " (" + strings.Join(terms, "; ") + ")"
	}
	var names []string
	for method := range t.Methods() {
		if method.Exported() {
			names = append(names, method.Name())
			d.add(required, "%s, %s%s", head, method.Name(), d.signature(method.Signature()))
		}
	}
	if len(names) < t.NumMethods() {
		d.add(required, "%s, unexported methods", head)
		return
	}
	d.add(implied, "%s, unexported methods", head)
	d.add(required, "%s {%s}", head, strings.Join(names, ", "))
}

// implements writes a line if t, or a pointer to it, implements iface and that is an interface with methods.
// A generic interface is tried with the type parameters of t, if it has as many.
func (d *describer) implements(t, iface *types.Named) {
	methods, ok := iface.Underlying().(*types.Interface)
	if !ok || methods.NumMethods() == 0 || t == iface {
		return
	}
	var params []types.Type
	for param := range t.TypeParams().TypeParams() {
		params = append(params, param)
	}
	value := instantiate(t, params)
	target := instantiate(iface, params)
	methods = target.Underlying().(*types.Interface)

	d.pkg = d.declaration(t).Pkg()
	onPointer := required
	if types.Implements(value, methods) {
		d.add(required, "type %s implements %s", d.receiver(t), d.format(target))
		onPointer = implied
	}
	if types.Implements(types.NewPointer(value), methods) {
		d.add(onPointer, "type *%s implements %s", d.receiver(t), d.format(target))
	}
}

// instantiate returns t with these type arguments, whatever its constraints, or t itself if it does not take as many.
func instantiate(t *types.Named, args []types.Type) types.Type {
	if len(args) == 0 || len(args) != t.TypeParams().Len() {
		return t
	}
	instance, _ := types.Instantiate(nil, t, args, false) // only validation returns errors
	return instance
}
