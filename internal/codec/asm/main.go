package main

import (
	"flag"
	"fmt"
	"log"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func main() {
	kernels := flag.String("kernels", "delta", "the package to generate for")
	flag.Parse()
	if err := loadTarget(*kernels); err != nil {
		log.Fatal(err)
	}
	build.ConstraintExpr("!purego")
	if *kernels == "delta" {
		findMoving()
		code()
		write()
		read()
		reconstruct()
	} else {
		for _, size := range []int{4, 8} {
			captureFloats(size)
			applyFloats(size)
			blendFloats(size, false)
			blendFloats(size, true)
		}
	}
	build.Generate()
}

func at(base reg.Register, offset int) operand.Mem { return operand.Mem{Base: base, Disp: offset} }

func indexed(base, index reg.Register, scale uint8) operand.Mem {
	return operand.Mem{Base: base, Index: index, Scale: scale}
}

// load copies 64 bits into a new register.
func load(from operand.Op) reg.GPVirtual {
	r := build.GP64()
	build.MOVQ(from, r)
	return r
}

// zero returns a new register that holds 0.
func zero() reg.GPVirtual {
	r := build.GP64()
	build.XORL(r.As32(), r.As32())
	return r
}

var labels int

// newLabel returns a label that starts with a name, for code that is emitted more than once in a kernel.
func newLabel(name string) operand.LabelRef {
	labels++
	return operand.LabelRef(fmt.Sprint(name, labels))
}

var constants = map[string]operand.Mem{}

// constant returns a vector in read-only memory, which repeats the given values. It is defined at its first use.
func constant(name string, values ...uint32) operand.Mem {
	if _, ok := constants[name]; !ok {
		constants[name] = build.GLOBL(name, build.RODATA|build.NOPTR)
		for i := range 8 {
			build.DATA(4*i, operand.U32(values[i%len(values)]))
		}
	}
	return constants[name]
}
