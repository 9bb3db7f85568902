package main

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// sample is a module in source form: the declarations of each package, by import path.
type sample struct {
	sources  map[string]string
	packages map[string]*types.Package
}

func (s sample) Import(path string) (*types.Package, error) {
	if pkg := s.packages[path]; pkg != nil {
		return pkg, nil
	}
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, path, "package "+filepath.Base(path)+"; "+s.sources[path], 0)
	if err != nil {
		return nil, err
	}
	s.packages[path], err = (&types.Config{Importer: s}).Check(path, files, []*ast.File{file}, nil)
	return s.packages[path], err
}

// describeSample describes module m, whose package m/p has these declarations.
func describeSample(t *testing.T, declarations string) features {
	t.Helper()
	s := sample{packages: map[string]*types.Package{}, sources: map[string]string{
		"m/p": declarations,
		"m/q": `import "m/internal/a"; type Side interface{ a.Sealed }`,
		"m/internal/a": `type Sealed interface{ seal() }; type Seal struct{}; func (*Seal) seal() {}
			type U struct{ X int; y int }; func (U) M() {}`,
		"m/internal/b":       `type V struct{ X int; z string }; func (V) M() {}`,
		"other":              `import "other/internal/ids"; type ID = ids.ID`,
		"other/internal/ids": `type ID int`,
	}}
	var packages []*types.Package
	for _, path := range []string{"m/p", "m/q"} {
		pkg, err := s.Import(path)
		if err != nil {
			t.Fatal(err)
		}
		packages = append(packages, pkg)
	}
	return describe("m", packages)
}

// change is a package's declarations, in which «old→new» marks each difference between two versions.
type change struct{ name, source string }

func (c change) versions() (before, after string) {
	for part := range strings.SplitSeq(c.source, "»") {
		same, difference, _ := strings.Cut(part, "«")
		from, to, _ := strings.Cut(difference, "→")
		before += same + from
		after += same + to
	}
	return before, after
}

// expect records the first version of each change, and checks the second against that.
func expect(t *testing.T, want error, changes []change) {
	for _, c := range changes {
		t.Run(c.name, func(t *testing.T) {
			before, after := c.versions()
			recorded := merge(nil, describeSample(t, before))
			if err := check(recorded, describeSample(t, before)); err != nil {
				t.Fatalf("with no change: %v", err)
			}
			if err := check(recorded, describeSample(t, after)); !errors.Is(err, want) {
				t.Errorf("got: %v\nwant: %v", err, want)
			}
		})
	}
}

func TestIncompatibleChanges(t *testing.T) {
	expect(t, errIncompatible, []change{
		{"func removed", `func «F→f»() {}`},
		{"parameter", `func F(«int→int64») {}`},
		{"result", `func F() «→error» { panic(0) }`},
		{"variadic", `func F(«[]→...»int) {}`},
		{"channel direction", `func F(«→<-»chan int) {}`},
		{"array length", `var V [«1→2»]int`},
		{"map key", `var V map[«int→string»]int`},
		{"variable's type", `var V «→*»int`},
		{"variable to constant", `«var→const» V int = 1`},
		{"struct literal gains a field", `var V struct{ X«→, Y» int }`},
		{"struct literal's tag", `var V struct{ X int "«a→b»" }`},
		{"struct literal not comparable", `var V struct{ x «→[]»int }`},
		{"interface literal gains a method", `func F(interface{ M()«→; N()» }) {}`},
		{"constant's type", `const C «→int» = 1`},
		{"untyped constant's kind", `const C = 1«→.0»`},
		{"constant's value", `const C = 0.1234567890«1→2»`},
		{"end of a long string", `const C = "` + strings.Repeat("x", 100) + `«a→b»"`},

		{"type removed", `type «T→t» int`},
		{"underlying type", `type T «int64→int32»`},
		{"struct to interface", `type T «struct→interface»{}`},
		{"alias's target", `type T = «int→string»`},
		{"alias to definition", `type T «=→» int`},
		{"definition to alias", `type T «→=» int`},
		{"aliases split", `type u int; type v int; type A = u; type B = «u→v»`},
		{"method of an alias's hidden target", `type T = u; type u int; func (u) «M→m»() {}`},
		{"method of a leaked type", `func F() *u { return nil }; type u int; func (u) «M→m»() {}`},
		{"field of a type leaked by a leaked type", `var V u; type u struct{ W w }; type w struct{ «X→x» int }`},

		{"method removed", `type T int; func (T) «M→m»() {}`},
		{"method's signature", `type T int; func (*T) M(«→int») {}`},
		{"value to pointer receiver", `type T int; func («→*»T) M() {}`},
		{"promoted method removed", `type T struct{ «→x »u }; type u int; func (u) M() {}`},
		{"promoted method needs a pointer", `type T struct{ «*→»u }; type u int; func (*u) M() {}`},
		{"promoted method's type argument", `type T struct{ u[«int→bool»] }; type u[X any] int; func (u[X]) M(X) {}`},

		{"field removed", `type T struct{ «X→x» int }`},
		{"field's type", `type T struct{ X «int→uint» }`},
		{"field becomes promoted", `type T struct{ «X int→u» }; type u struct{ X int }`},
		{"promoted field removed", `type T struct{ *u }; type u struct{ v }; type v struct{ «X→x» int; *T }`},
		{"promoted field becomes ambiguous", `type T struct{ u«→; v» }; type u struct{ X int }; type v u`},
		{"embedded type removed", `type T struct{ «E→» }; type E int`},
		{"embedded type becomes a field", `type T struct{ E «→E» }; type E int`},
		{"not comparable", `type T struct{ x «→[]»int }`},
		{"not comparable through a hidden type", `type T struct{ x u }; type u struct{ f «int→func()» }`},
		{"generic struct not comparable", `type T[X any] struct{ x «→[]»X }`},

		{"type parameter added", `func F[X«→, Y» any]() {}`},
		{"type parameters swapped", `func F[«X, Y→Y, X» any](X, Y) {}`},
		{"func's constraint", `func F[X «any→comparable»]() {}`},
		{"type's constraint", `type T[X «~→»int] struct{}`},
		{"alias's constraint", `type T[X «any→comparable»] = []X`},
		{"hidden constraint", `func F[X c]() {}; type c interface{ int «| bool→» }`},
		{"exported constraint", `type C interface{ c }; type c interface{ int «| bool→» }`},
		{"interface embeds comparable", `type I interface{ M()«→; comparable» }`},

		{"interface loses a method", `type I interface{ «M();→» n() }`},
		{"interface method's signature", `type I interface{ M(«→int») }`},
		{"interface gains a method", `type I interface{ M()«→; N()» }`},
		{"empty interface gains a method", `type I interface{ «→M()» }`},
		{"interface gains a method by embedding", `type I interface{ j }; type j interface{ M()«→; N()» }`},
		{"interface gains its first unexported method", `type I interface{ M()«→; n()» }`},
		{"stops implementing", `type I interface{ m() }; type T int; func (T) «m→n»() {}`},
		{"only the pointer implements", `type I interface{ m() }; type T int; func («→*»T) m() {}`},
		{"sealed interface outgrows a type", `type I interface{ m()«→; n()» }; type T int; func (T) m() {}`},
		{"interface stops implementing", `type I interface{ m() }; type J interface{ «I;→» n() }`},
		{"generic type stops implementing", `type I interface{ m() }; type T[X any] int; func (T[X]) «m→n»() {}`},
		{"stops implementing a generic interface", `type I[X any] interface{ m(X) }; type T[X any] int; func (T[X]) m(«X→int») {}`},
		{"stops implementing in another package", `import "m/internal/a"; type T struct{ «→x »seal }; type seal = a.Seal`},
	})
}

func TestAdditions(t *testing.T) {
	expect(t, errUnrecorded, []change{
		{"func", `func «f→F»() {}`},
		{"field", `type T struct{ «x→X» int }`},
		{"method", `type T int; func (T) «m→M»() {}`},
		{"pointer to value receiver", `type I interface{ M() }; type T int; func («*→»T) M() {}`},
		{"promoted field becomes direct", `type T struct{ «u→X int» }; type u struct{ X int }`},
		{"field becomes embedded", `type T struct{ E «E→» }; type E int`},
		{"method of a sealed interface", `type I interface{ m()«→; N()» }`},
		{"interface is unsealed", `type I interface{ M()«; n()→» }`},
		{"internal type leaks by embedding", `import "m/internal/a"; type T struct{ «seal→a.Seal» }; type seal = a.Seal`},
	})
}

func TestChangesThatNeedNoRecord(t *testing.T) {
	expect(t, nil, []change{
		{"parameter names", `func F(«a→b» func(«c→d» int)) («→err» error) { return nil }`},
		{"type parameter names", `type T[«X→Y» any] struct{ V «X→Y» }; func (T[«A→B»]) M(«A→B») {}`},
		{"spellings of one type", `func F(«byte, rune, any, t→uint8, int32, interface{}, int») {}; type t = int`},
		{"order of declarations", `type T struct{ «X, Y→Y, X» int }; type I interface{ «M(); N()→N(); M()» }`},
		{"order of a union", `func F[X «int | bool→bool | int»]() {}`},
		{"hidden constraint's name", `func F[X «c→d»]() {}; type «c→d» interface{ ~int }`},
		{"unexported fields", `type T struct{ X int«→; y, z string» }`},
		{"unexported methods", `type T int; func (T) «m(int)→n()» {}`},
		{"sealing method", `type I interface{ «m()→n(int)» }; type T int; func (T) «m()→n(int)» {}`},
		{"second unexported method", `type I interface{ m()«→; n()» }`},
		{"embedded interface spelt out", `type I interface{ «j→M()» }; type j interface{ M() }`},
		{"method becomes promoted", `type T struct{ u }; type u int; func («T→u») M() {}`},
		{"type behind an embedded field", `import "m/internal/«a→b»"; type T struct{ «u→v» }; type «u = a.U→v = b.V»`},
		{"defined as an internal type", `«→import "m/internal/a";» type T «struct{ X int }→a.U»`},
		{"alias of an internal type", `«→import "m/internal/a";» var V T; type T «struct{ X int }; func (T) M() {}→= a.U»`},
		{"becomes comparable", `type T struct{ x «[]→»int }`},
	})
}

func TestLines(t *testing.T) {
	got := strings.Join(merge(nil, describeSample(t, `import ("m/internal/a"; "other")
		const C = 1
		type T[X any] struct{ V X; seal }
		type seal = a.Seal
		func (*T[X]) M(id other.ID, more ...X) (n int, err error) { return }
		func Leak() a.U { return a.U{} }`)), "\n")
	want := `pkg internal/a, method (U) M()
pkg internal/a, type U struct
pkg internal/a, type U struct, X int
pkg internal/a, type U struct, comparable
pkg p, const C untyped int = 1
pkg p, func Leak() internal/a.U
pkg p, method (*T[$0]) M(other.ID, ...$0) (int, error)
pkg p, package p
pkg p, type *T[$0] implements q.Side
pkg p, type T[$0 any] struct
pkg p, type T[$0 any] struct, V $0
pkg p, type T[$0 any] struct, comparable
pkg q, package q
pkg q, type Side interface, unexported methods`
	if got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestCheckAndRecordAModule(t *testing.T) {
	t.Chdir(t.TempDir())
	write := func(name, text string) {
		t.Helper()
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(text), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	step := func(record bool, want error, wantBaseline string) {
		t.Helper()
		if err := run("api.txt", []string{"./..."}, record); !errors.Is(err, want) {
			t.Fatalf("got: %v\nwant: %v", err, want)
		}
		if got, _ := os.ReadFile("api.txt"); string(got) != wantBaseline {
			t.Fatalf("the baseline is:\n%s\nwant:\n%s", got, wantBaseline)
		}
	}
	write("go.mod", "module m\ngo 1.26")
	write("p/p.go", "package p; func F() {}")
	write("p/internal/a/a.go", "package a; func G() {}")
	write("tests/only_test.go", "package tests")
	step(true, os.ErrNotExist, "")

	const baseline = "pkg p, func F()\npkg p, package p\n"
	write("api.txt", "")
	step(false, errUnrecorded, "")
	step(true, nil, baseline)
	step(false, nil, baseline)

	write("p/p.go", "package p; func F(int) {}")
	step(false, errIncompatible, baseline)
	step(true, errIncompatible, baseline)

	if err := os.Remove("p/p.go"); err != nil {
		t.Fatal(err)
	}
	step(true, errIncompatible, baseline)
}
