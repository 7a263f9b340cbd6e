package golang

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/diff"
	"github.com/tangram-gen/tangram-gen/loader"
)

const shop = `
openapi: 3.1.0
info: {title: Shop, version: '1'}
paths:
  /orders:
    get:
      operationId: listOrders
      tags: [orders]
      responses: {200: {content: {application/json: {schema: {type: array, items: {$ref: '#/components/schemas/Order'}}}}}}
    post:
      operationId: createOrder
      tags: [orders]
      parameters: [{name: count, in: query, required: true, schema: {type: integer, maximum: 9}}]
      responses:
        204: {description: Made}
        404: {content: {application/json: {schema: {type: string}}}}
components:
  schemas:
    Order:
      required: [total]
      properties: {total: {type: number}, note: {type: string}, state: {enum: [open, paid]}}
`

func loadText(t *testing.T, text string) *ir.Graph {
	t.Helper()
	graph, findings := loader.Load(t.Context(), "-", loader.Options{Stdin: strings.NewReader(text)})
	if graph == nil {
		t.Fatal(findings)
	}
	return graph
}

// A release is a client as the type checker and as diff see it.
type release struct {
	client *types.Package
	side   diff.Side
}

func newRelease(t *testing.T, std types.Importer, document string) release {
	graph := loadText(t, document)
	files, generateErr := Generate(graph, Options{ImportPath: "shop", RuntimeImport: RuntimeImport})
	fset, sources := token.NewFileSet(), []*ast.File(nil)
	for _, f := range files {
		if strings.HasSuffix(f.Path, ".go") {
			source, _ := parser.ParseFile(fset, f.Path, f.Data, 0) // gofmt has parsed it
			sources = append(sources, source)
		}
	}
	client, checkErr := (&types.Config{Importer: std}).Check("shop", fset, sources, nil)
	declared, err := Target{}.Declarations(graph, "")
	if err := errors.Join(generateErr, checkErr, err); err != nil {
		t.Fatal(err)
	}
	return release{client, diff.Side{Graph: graph, Go: declared}}
}

// uses returns a statement for each thing that the client exports, which relies on that thing's exact type.
func (r release) uses() map[string]string {
	uses, scope := map[string]string{}, r.client.Scope()
	text := func(t types.Type) string { return types.TypeString(t, (*types.Package).Name) }
	useFields := func(owner, value string, t types.Type) bool {
		s, ok := t.Underlying().(*types.Struct)
		for i := 0; ok && i < s.NumFields(); i++ {
			if f := s.Field(i); f.Exported() {
				uses[owner+"."+f.Name()] = fmt.Sprintf("v := %s; var _ *%s = &v.%s", value, text(f.Type()), f.Name())
			}
		}
		return ok
	}
	for _, name := range slices.DeleteFunc(scope.Names(), func(name string) bool { return !token.IsExported(name) }) {
		object, qualified := scope.Lookup(name), "shop."+name
		uses[name] = fmt.Sprintf("var _ %s = %s", strings.TrimPrefix(text(object.Type()), "untyped "), qualified)
		switch object := object.(type) {
		case *types.Func:
			if useFields(name, qualified+"(nil)", object.Signature().Results().At(0).Type()) {
				uses[name] = qualified + "(nil)"
			}
		case *types.TypeName:
			uses[name] = fmt.Sprintf("_ = (*%s)(new(%s))", text(object.Type().Underlying()), qualified)
			if useFields(name, qualified+"{}", object.Type()) {
				uses[name] = "_ = " + qualified + "{}"
			}
			for m := range types.NewMethodSet(types.NewPointer(object.Type())).Methods() {
				if m.Obj().Exported() {
					uses[name+"."+m.Obj().Name()] = fmt.Sprintf("var _ %s = new(%s).%s", text(m.Type()), qualified, m.Obj().Name())
				}
			}
		}
	}
	return uses
}

type importerFunc func(string) (*types.Package, error)

func (f importerFunc) Import(path string) (*types.Package, error) { return f(path) }

// rejects returns the names of the uses that do not compile with this client.
func (r release) rejects(t *testing.T, std types.Importer, uses map[string]string) (rejected []string) {
	program := `package caller; import ("context"; "encoding/json"; "io"; "iter"; "shop"; "` + RuntimeImport + `")` +
		"; var _ func(context.Context, json.Number, io.Reader, iter.Seq[int], shop.Client, tangram.Action)"
	var names []string
	for name, statement := range uses {
		names, program = append(names, name), program+"\nfunc _() { "+statement+" }"
	}
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "caller.go", program, 0)
	if err != nil {
		t.Fatal(err)
	}
	config := types.Config{
		Error: func(err error) { rejected = append(rejected, names[fset.Position(err.(types.Error).Pos).Line-2]) }, //nolint:errorlint // it is always one
		Importer: importerFunc(func(path string) (*types.Package, error) {
			if path == "shop" {
				return r.client, nil
			}
			return std.Import(path)
		}),
	}
	_, _ = config.Check("caller", fset, []*ast.File{file}, nil) // Error has seen them all
	return rejected
}

func TestDiffReportsExactlyWhatStopsACallerFromCompiling(t *testing.T) {
	std := standardLibrary(t)
	base := newRelease(t, std, shop)
	for _, test := range []struct{ old, next, want string }{
		{"maximum: 9", "maximum: 5", ""},
		{"note: {type: string}", "note: {type: string}, gift: {type: boolean}", ""},
		{"[open, paid]", "[open, paid, lost]", ""},
		{"404: {", "409: {content: {application/json: {schema: {type: boolean}}}}\n        404: {", ""},
		{"required: true", "required: false", "OrdersCreateParams.Count go.field_changed"},
		{"required: [total]", "required: [total, note]", "Order.Note go.field_changed"},
		{"note: {type: string}", "note: {type: [string, 'null']}", "Order.Note go.field_changed"},
		{"note: {type: string}", "note: {type: string}, get_note: {type: boolean}", "Order.GetNote go.removed"},
		{"[open, paid]", "[open, paid, '']", "Order.State go.field_changed"},
		{"[open, paid]", "[1, 2]", "OrderState go.type_changed, OrderStateOpen go.removed, OrderStatePaid go.removed"},
		{"schema: {type: string}}}}", "schema: {type: integer}}}}", "OrdersCreateFailure.Status404 go.field_changed"},
		{"listOrders", "listOrders\n      parameters: [{name: q, in: query}]", "OrdersResource.List go.signature_changed"},
		{"204: {description: Made}", "200: {content: {text/plain: {}}}", "OrdersResource.Create go.signature_changed"},
		{"listOrders", "searchOrders", "ActionOrdersList go.removed, OrdersResource.List go.removed"},
		{"paths:", "paths:\n  /limits: {get: {tags: [limits]}}", "Client.Limits go.removed"},
		{"paths:", "paths:\n  /with: {get: {tags: [with]}}", "Client.With go.removed"},
		{"/Order'}}}}}}\n", "/Order/properties/total'}}}}}}\n", "Order go.removed, OrderState go.removed, OrderStateOpen go.removed, OrderStatePaid go.removed, OrdersResource.List go.signature_changed"},
	} {
		t.Run(test.next, func(t *testing.T) {
			edited := newRelease(t, std, strings.Replace(shop, test.old, test.next, 1))
			if got := agreedChanges(t, std, base, edited); got != test.want {
				t.Errorf("got %s\nwant %s", got, test.want)
			}
			agreedChanges(t, std, edited, base)
		})
	}
}

func TestAFieldThatIsNamedLikeAGetterIsReported(t *testing.T) {
	std := standardLibrary(t)
	withNotesOf := func(kind string) release {
		return newRelease(t, std, strings.Replace(shop, "note: {type: string}", "note: {type: "+kind+"}, get_note: {type: "+kind+"}", 1))
	}
	if got := agreedChanges(t, std, withNotesOf("string"), withNotesOf("integer")); !strings.Contains(got, "Order.GetNote go.field_changed") {
		t.Errorf("got %s", got)
	}
}

// agreedChanges returns what diff reports for Go, and fails if the type checker disagrees.
func agreedChanges(t *testing.T, std types.Importer, old, next release) string {
	uses := old.uses()
	if rejected := old.rejects(t, std, uses); rejected != nil {
		t.Fatalf("the caller's uses of %v never compiled", rejected)
	}
	rejected := next.rejects(t, std, uses)
	var places, changes []string
	for _, c := range diff.Of(diff.Compare(old.side, next.side), diff.Go) {
		places, changes = append(places, c.Place), append(changes, c.Place+" "+c.Code)
		if !slices.Contains(rejected, c.Place) {
			t.Errorf("%s is reported, but this still compiles: %s", c.Place, uses[c.Place])
		}
	}
	for _, name := range rejected {
		owner, _, _ := strings.Cut(name, ".")
		explains := func(place string) bool {
			return place == name || place == owner || place == strings.Replace(name, ".Get", ".", 1)
		}
		if !slices.ContainsFunc(places, explains) {
			t.Errorf("%s is not reported, but this no longer compiles: %s", name, uses[name])
		}
	}
	return strings.Join(changes, ", ")
}

func TestDeclarationsTellOwnTypesApartByPath(t *testing.T) {
	graph := loadText(t, strings.Replace(shop, "type: number", "type: number, format: money", 1))
	for _, path := range []string{"example.test/a/money", "example.test/b/money"} {
		declared, err := Target{OwnTypes: OwnTypes{Formats: map[string]OwnType{"money": {path, "Amount"}}}}.Declarations(graph, "")
		if got := declared["Order.Total"].Type; err != nil || got != path+".Amount" {
			t.Errorf("got %s, %v", got, err)
		}
	}
}
