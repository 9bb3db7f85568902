package main

import (
	"go/build"
	goconstant "go/constant"
	"go/importer"
	"go/token"
	"go/types"
	"slices"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

var (
	target *types.Package // that the kernels are for; its structs give them their offsets
	sizes  = types.SizesFor("gc", "amd64")
)

func loadTarget(name string) (err error) {
	build.Default.Dir, build.Default.GOARCH = "..", "amd64" // the parent folder is in Oyako's module
	target, err = importer.ForCompiler(token.NewFileSet(), "source", nil).Import("github.com/oyako-net/oyako/internal/codec/" + name)
	return err
}

func structNamed(name string) *types.Struct {
	return target.Scope().Lookup(name).Type().Underlying().(*types.Struct)
}

// constantNamed returns an integer constant of the target package.
func constantNamed(name string) uint32 {
	v, _ := goconstant.Uint64Val(target.Scope().Lookup(name).(*types.Const).Val())
	return uint32(v)
}

// pointer is a register that points to a struct of the target package.
type pointer struct {
	address reg.GPVirtual
	to      string // the struct's name
}

func (p pointer) field(name string) operand.Mem {
	fields := slices.Collect(structNamed(p.to).Fields())
	i := slices.IndexFunc(fields, func(f *types.Var) bool { return f.Name() == name })
	return at(p.address, int(sizes.Offsetsof(fields)[i]))
}

// follow loads a field that points to a struct.
func (p pointer) follow(name, to string) pointer { return pointer{load(p.field(name)), to} }
