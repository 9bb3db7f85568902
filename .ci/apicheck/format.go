package main

import (
	"fmt"
	"go/types"
	"slices"
	"strings"
)

// format spells a type so that identical types read the same, which types.TypeString does not: that keeps the names of
// parameters and aliases. Each of the module's hidden types that it meets is queued to be described.
func (d *describer) format(t types.Type) string {
	switch t := t.(type) {
	case *types.Basic:
		return types.Typ[t.Kind()].String() // byte is uint8, and rune is int32
	case *types.Pointer:
		return "*" + d.format(t.Elem())
	case *types.Slice:
		return "[]" + d.format(t.Elem())
	case *types.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), d.format(t.Elem()))
	case *types.Map:
		return "map[" + d.format(t.Key()) + "]" + d.format(t.Elem())
	case *types.Chan:
		return d.channel(t)
	case *types.Signature:
		return "func" + d.signature(t)
	case *types.Struct:
		return d.structLiteral(t)
	case *types.Interface:
		return d.interfaceLiteral(t)
	case *types.TypeParam:
		return fmt.Sprintf("$%d", t.Index())
	case *types.Alias:
		// Another module's public name for its hidden type, such as donburi.Entity, is the only one that programs have.
		target, ok := t.Rhs().(*types.Named)
		if ok && hidden(target.Obj()) && !hidden(t.Obj()) && !d.inModule(t.Obj()) {
			return d.qualified(t.Obj(), t.TypeArgs())
		}
		return d.format(t.Rhs())
	case *types.Named:
		if d.hiddenInModule(t.Obj()) {
			d.enqueue(t.Origin())
		}
		return d.qualified(d.declaration(t), t.TypeArgs())
	}
	panic(fmt.Sprintf("apicheck: cannot format a %T", t))
}

// hidden reports whether programs outside its module cannot write a type's name.
func hidden(name *types.TypeName) bool {
	return name.Pkg() != nil && (!name.Exported() || isInternal(name.Pkg().Path()))
}

func (d *describer) inModule(name *types.TypeName) bool {
	return name.Pkg() != nil && strings.HasPrefix(name.Pkg().Path()+"/", d.module+"/")
}

func (d *describer) hiddenInModule(name *types.TypeName) bool {
	return hidden(name) && d.inModule(name)
}

// path returns a package's import path, relative to the module if it is inside it.
func (d *describer) path(pkg *types.Package) string {
	return strings.TrimPrefix(pkg.Path(), d.module+"/")
}

func (d *describer) qualified(name *types.TypeName, args *types.TypeList) string {
	var list []string
	for arg := range args.Types() {
		list = append(list, d.format(arg))
	}
	if name.Pkg() == nil || name.Pkg() == d.pkg {
		return name.Name() + bracketed(list)
	}
	return d.path(name.Pkg()) + "." + name.Name() + bracketed(list)
}

// receiver spells a type as its methods' declarations do: T, or T[$0, $1].
func (d *describer) receiver(t *types.Named) string {
	var list []string
	for param := range t.TypeParams().TypeParams() {
		list = append(list, d.format(param))
	}
	return d.declaration(t).Name() + bracketed(list)
}

func (d *describer) typeParams(params *types.TypeParamList) string {
	var list []string
	for param := range params.TypeParams() {
		list = append(list, d.format(param)+" "+d.constraint(param.Constraint()))
	}
	return bracketed(list)
}

func bracketed(list []string) string {
	if len(list) == 0 {
		return ""
	}
	return "[" + strings.Join(list, ", ") + "]"
}

// constraint spells out a hidden interface, because a constraint's name means nothing to a caller.
func (d *describer) constraint(t types.Type) string {
	if named, ok := types.Unalias(t).(*types.Named); ok && types.IsInterface(named) && hidden(d.declaration(named)) {
		return d.format(named.Underlying())
	}
	return d.format(t)
}

func (d *describer) signature(t *types.Signature) string {
	var params, results []string
	for param := range t.Params().Variables() {
		params = append(params, d.format(param.Type()))
	}
	if t.Variadic() {
		last := len(params) - 1
		params[last] = "..." + strings.TrimPrefix(params[last], "[]")
	}
	for result := range t.Results().Variables() {
		results = append(results, d.format(result.Type()))
	}
	text := "(" + strings.Join(params, ", ") + ")"
	switch len(results) {
	case 0:
		return text
	case 1:
		return text + " " + results[0]
	}
	return text + " (" + strings.Join(results, ", ") + ")"
}

func (d *describer) channel(t *types.Chan) string {
	switch t.Dir() {
	case types.SendOnly:
		return "chan<- " + d.format(t.Elem())
	case types.RecvOnly:
		return "<-chan " + d.format(t.Elem())
	}
	return "chan " + d.format(t.Elem())
}

func (d *describer) structLiteral(t *types.Struct) string {
	var fields []string
	unexported := false
	for i := range t.NumFields() {
		field := t.Field(i)
		if !field.Exported() {
			unexported = true
			continue
		}
		text := field.Name() + " " + d.format(field.Type())
		if field.Embedded() {
			text = "embedded " + text
		}
		if t.Tag(i) != "" {
			text += fmt.Sprintf(" %q", t.Tag(i))
		}
		fields = append(fields, text)
	}
	if unexported {
		fields = append(fields, "unexported fields")
		if types.Comparable(t) {
			fields = append(fields, "comparable")
		}
	}
	return "struct{" + strings.Join(fields, "; ") + "}"
}

func (d *describer) interfaceLiteral(t *types.Interface) string {
	elements := d.typeTerms(t)
	sealed := false
	for method := range t.Methods() {
		if method.Exported() {
			elements = append(elements, method.Name()+d.signature(method.Signature()))
		} else {
			sealed = true
		}
	}
	if sealed {
		elements = append(elements, "unexported methods")
	}
	if len(elements) == 0 {
		return "any"
	}
	return "interface{" + strings.Join(elements, "; ") + "}"
}

// typeTerms returns what an interface demands besides methods, itself or through those that it embeds, sorted.
func (d *describer) typeTerms(t *types.Interface) []string {
	var terms []string
	for embedded := range t.EmbeddedTypes() {
		switch underlying := embedded.Underlying().(type) {
		case *types.Interface:
			terms = append(terms, d.typeTerms(underlying)...)
		case *types.Union:
			terms = append(terms, d.union(underlying))
		default:
			terms = append(terms, d.format(embedded))
		}
	}
	if len(terms) == 0 && t.IsComparable() {
		return []string{"comparable"}
	}
	slices.Sort(terms)
	return slices.Compact(terms)
}

func (d *describer) union(t *types.Union) string {
	var terms []string
	for term := range t.Terms() {
		text := d.constraint(term.Type())
		if term.Tilde() {
			text = "~" + text
		}
		terms = append(terms, text)
	}
	slices.Sort(terms)
	return strings.Join(terms, " | ")
}
