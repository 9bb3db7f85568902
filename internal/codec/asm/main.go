// Asm generates the AVX2 kernels of packages delta and quantize. It is a module of its own, so that users need no avo.
package main

import (
	"flag"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func main() {
	kernels := flag.String("kernels", "delta", "the package to generate for")
	flag.Parse()
	if build.ConstraintExpr("!purego"); *kernels == "delta" {
		findIdle()
		encode()
		read()
		reconstruct()
	} else {
		for _, size := range []int{4, 8} {
			captureFloats(size)
			applyFloats(size)
		}
	}
	build.Generate()
}

func at(base reg.Register, offset int) operand.Mem { return operand.Mem{Base: base, Disp: offset} }

func indexed(base, index reg.Register, scale uint8) operand.Mem {
	return operand.Mem{Base: base, Index: index, Scale: scale}
}

func load(from operand.Mem) reg.GPVirtual {
	r := build.GP64()
	build.MOVQ(from, r)
	return r
}

var constants = map[string]operand.Mem{}

// constant is eight 32-bit values, or fewer over and over. It is defined at its first use.
func constant(name string, values ...uint32) operand.Mem {
	if _, ok := constants[name]; !ok {
		constants[name] = build.GLOBL(name, build.RODATA|build.NOPTR)
		for i := range 8 {
			build.DATA(4*i, operand.U32(values[i%len(values)]))
		}
	}
	return constants[name]
}
