package golang

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"regexp"
	"strings"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/internal/parallel"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/diff"
)

// Declarations returns all that the client for a graph exports; name is that of [Options].
// It reads the client's source, so that there is no second set of rules to keep in step.
func (t Target) Declarations(graph *ir.Graph, name string) (diff.GoDeclarations, error) {
	g, err := newGenerator(graph, Options{Name: name, WriteModule: true, OwnTypes: t.OwnTypes, Shared: new(gen.Shared)})
	if err != nil {
		return nil, err
	}
	files, err := parallel.TryMap(g.sourceJobs(), declarationsOf)
	if err != nil {
		return nil, err
	}
	all := promotedMethods()
	all["package"] = diff.GoDeclaration{Kind: diff.GoPackage, Type: g.pkg}
	for _, declared := range files {
		maps.Copy(all, declared)
	}
	return all, nil
}

// promotedMethods returns those that a client has from the runtime's, which a new resource may hide.
func promotedMethods() diff.GoDeclarations {
	methods, clientMethod := diff.GoDeclarations{}, regexp.MustCompile(`(?m)^func \(\w+ \*Client\) ([A-Z]\w*)\(`)
	for _, s := range runtimeSources() {
		if s.joinedAs == "" {
			continue
		}
		for _, match := range clientMethod.FindAllStringSubmatch(s.body, -1) {
			methods["Client."+match[1]] = diff.GoDeclaration{Kind: diff.GoMethod}
		}
	}
	return methods
}

// A declarationReader collects the exports of one file.
type declarationReader struct {
	found   diff.GoDeclarations
	aliases map[string]string // import paths, since the alias of a user's package does not tell which it is
}

func declarationsOf(j job) (diff.GoDeclarations, error) {
	source := j()
	file, err := parser.ParseFile(token.NewFileSet(), source.Path, source.Data, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	r := declarationReader{diff.GoDeclarations{}, map[string]string{}}
	for _, imported := range file.Imports {
		if imported.Name != nil && imported.Name.Name != "_" {
			r.aliases[imported.Name.Name] = strings.Trim(imported.Path.Value, `"`)
		}
	}
	for _, decl := range file.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			r.readFunction(decl)
		case *ast.GenDecl:
			for _, spec := range decl.Specs {
				r.readSpec(spec)
			}
		}
	}
	return r.found, nil
}

func (r declarationReader) add(owner string, name *ast.Ident, kind diff.GoKind, typ string) {
	if name.IsExported() {
		r.found[strings.TrimPrefix(owner+"."+name.Name, ".")] = diff.GoDeclaration{Kind: kind, Type: typ}
	}
}

func (r declarationReader) readSpec(spec ast.Spec) {
	switch spec := spec.(type) {
	case *ast.TypeSpec:
		r.add("", spec.Name, diff.GoType, r.readType(spec.Name.Name, spec.Type))
	case *ast.ValueSpec:
		typ := "untyped"
		if spec.Type != nil {
			typ = r.text(spec.Type)
		}
		r.add("", spec.Names[0], diff.GoConstant, typ) // a client exports no variable
	}
}

func (r declarationReader) readFunction(f *ast.FuncDecl) {
	owner, kind := "", diff.GoFunction
	if f.Recv != nil {
		owner, kind = strings.TrimPrefix(r.text(f.Recv.List[0].Type), "*"), diff.GoMethod
	}
	results := r.readList(f.Name.Name, f.Type.Results)
	if f.Type.Results.NumFields() > 1 {
		results = "(" + results + ")"
	}
	r.add(owner, f.Name, kind, "func("+r.readList(f.Name.Name, f.Type.Params)+") "+results)
}

// readList returns the types of a function's parameters or results.
func (r declarationReader) readList(function string, list *ast.FieldList) string {
	if list == nil {
		return ""
	}
	var texts []string
	for _, field := range list.List {
		for range max(len(field.Names), 1) {
			texts = append(texts, r.readType(function, field.Type))
		}
	}
	return strings.Join(texts, ", ")
}

// readType returns a type's text. A struct's fields are declarations of their own, so that a new one changes nothing.
func (r declarationReader) readType(owner string, typ ast.Expr) string {
	s, ok := typ.(*ast.StructType)
	if !ok {
		return r.text(typ)
	}
	for _, field := range s.Fields.List {
		for _, name := range field.Names {
			r.add(owner, name, diff.GoField, r.text(field.Type))
		}
	}
	return "struct"
}

func (r declarationReader) text(typ ast.Expr) string {
	ast.Inspect(typ, func(n ast.Node) bool {
		if selector, ok := n.(*ast.SelectorExpr); ok {
			path := r.aliases[types.ExprString(selector.X)]
			if path != "" {
				selector.X = ast.NewIdent(path)
			}
		}
		return true
	})
	return types.ExprString(typ)
}
