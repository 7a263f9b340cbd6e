package golang

import (
	"cmp"
	"fmt"
	"go/token"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/dave/jennifer/jen"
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

func (o ownTypes) code(s *ir.Schema, client string) *jen.Statement {
	t := o.of(s)
	if t.Path == "" && token.IsExported(t.Name) {
		t.Path = client
	}
	if t.Path == "" {
		return jen.Id(t.Name)
	}
	return jen.Qual(t.Path, t.Name)
}

// aliasImports keeps the parameters of a generated method from hiding the user's package,
// and that package from taking the name of one that getters spell out.
func (o ownTypes) aliasImports(f *jen.File) {
	for _, t := range slices.AppendSeq(slices.Collect(maps.Values(o.schemas)), maps.Values(o.formats)) {
		name := path.Base(t.Path)
		if t.Path != "" && (len(name) == 1 || slices.Contains(strings.Fields("ctx params opts body payload header client result tangram json time"), name)) {
			f.ImportAlias(t.Path, name+"pkg")
		}
	}
}
