package golang

import (
	"cmp"
	"fmt"
	"go/token"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/module"

	"github.com/tangram-gen/tangram-gen/ir"
)

// An OwnType is a type that the user has. Without a Path it is predeclared, or
// declared in a file of theirs in the client's package.
type OwnType struct{ Path, Name string }

// ParseOwnType reads "import/path.Name" or "Name".
func ParseOwnType(text string) (OwnType, error) {
	dot := strings.LastIndexByte(text, '.')
	t := OwnType{text[:max(dot, 0)], text[dot+1:]}
	if !token.IsIdentifier(t.Name) || dot >= 0 && (module.CheckImportPath(t.Path) != nil || !token.IsExported(t.Name)) {
		return t, fmt.Errorf("%q does not name a Go type; write it as example.com/project/money.Amount, without * or []", text)
	}
	return t, nil
}

// OwnTypes are the user's types by the id of a schema and by format. A schema's wins.
type OwnTypes struct{ Schemas, Formats map[string]OwnType }

// ownTypes are OwnTypes for one graph.
type ownTypes struct {
	schemas map[*ir.Schema]OwnType
	formats map[string]OwnType
}

func (o OwnTypes) in(g *ir.Graph) ownTypes {
	own := ownTypes{map[*ir.Schema]OwnType{}, o.Formats}
	for id, t := range o.Schemas {
		if declared := g.Types[id]; declared != nil {
			own.schemas[declared.Schema] = t
		}
	}
	return own
}

func (o ownTypes) of(s *ir.Schema) OwnType { return cmp.Or(o.schemas[s], o.formats[s.Format]) }

func (o ownTypes) has(s *ir.Schema) bool { return o.of(s).Name != "" }

// An ownPackage is how generated files name one of the user's packages.
type ownPackage struct{ name, alias string }

// takenNames are those that the user's packages must leave to Go, to our imports and to the variables of generated functions.
const takenNames = `any append bool byte cap clear close comparable complex complex128 complex64 copy delete error false float32
	float64 imag init int int16 int32 int64 int8 iota len make max min new nil panic print println real recover rune string true
	uint uint16 uint32 uint64 uint8 uintptr context io iter json tangram time body client ctx err header name opts params payload result`

// nameOwnPackages gives each an alias, since its path may not tell its name, unless it is a standard one.
func (g *generator) nameOwnPackages() map[string]ownPackage {
	packages := map[string]ownPackage{g.runtimePath: {runtimeFolder, runtimeAlias(g.runtimePath)}}
	for _, ours := range []string{"context", "encoding/json", "io", "iter", "time"} {
		packages[ours] = ownPackage{name: path.Base(ours)}
	}
	types := slices.AppendSeq(slices.Collect(maps.Values(g.own.schemas)), maps.Values(g.own.formats))
	slices.SortFunc(types, func(x, y OwnType) int { return cmp.Compare(x.Path, y.Path) })
	taken := strings.Fields(takenNames)
	for _, t := range types {
		if _, named := packages[t.Path]; named || t.Path == "" {
			continue
		}
		name := freeName(path.Base(t.Path), taken)
		p := ownPackage{name, name}
		if root, _, _ := strings.Cut(t.Path, "/"); isStandardRoot(root) && name == path.Base(t.Path) && !isVersion(name) {
			p.alias = ""
		}
		packages[t.Path], taken = p, append(taken, name)
	}
	return packages
}

func isVersion(name string) bool { return strings.TrimRight(name, "0123456789") == "v" }

// freeName makes a package's name of its folder's.
func freeName(folder string, taken []string) string {
	stem := strings.TrimLeft(strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' {
			return r
		}
		return -1
	}, strings.ToLower(folder)), "0123456789")
	if len(stem) <= 1 || token.IsKeyword(stem) || slices.Contains(strings.Fields(takenNames), stem) {
		stem += "pkg"
	}
	name := stem
	for n := 1; slices.Contains(taken, name); n++ {
		name = stem + strconv.Itoa(n)
	}
	return name
}

// ownName returns the user's type for a schema. Only a file says which package it is from.
func (p printer) ownName(s *ir.Schema) string {
	t := p.own.of(s)
	if p.qualifier != "" || t.Path == "" || t.Path == p.importPath {
		return t.Name
	}
	if p.imported.own == nil {
		p.imported.own = map[string]bool{}
	}
	p.imported.own[t.Path] = true
	return p.ownPackages[t.Path].name + "." + t.Name
}
