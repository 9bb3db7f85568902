// Asm generates the AVX2 kernels of packages delta and quantize, when go generate runs in those. Its functions
// emit instructions rather than run them. It is a module of its own, so that Oyako's users do not depend on avo.
package main
