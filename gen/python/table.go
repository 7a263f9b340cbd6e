package python

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/gen/code"
	"github.com/tangram-gen/tangram-gen/ir"
)

// A table within both of these bounds is one module.
const (
	smallTableBindings = 64
	smallTableBytes    = 64 << 10
)

// tableLoader imports, of a larger table, a resource's bindings and, if a call needs them, the schemas.
const tableLoader = `

def _pieces(section: str, key: str | None) -> Iterator[str]:
    if section != "bindings":
        modules = [section]
    else:
        modules = [module for resource, module in _BINDINGS.items() if key is None or key.startswith(resource + ".")]
    for module in modules:
        yield import_module("." + module, __name__).TEXT
`

// tableFiles keeps the call table as text in modules, so that it travels wherever source does.
func (g *generator) tableFiles() []gen.File {
	table := g.Shared.Table(g.graph, g.Policy)
	if len(table.Bindings) <= smallTableBindings {
		if text := g.Shared.TableJSON(g.graph, g.Policy); len(text) <= smallTableBytes {
			f := g.newFile("_table.py")
			f.doc = doc{"The call table. Each entry is parsed when a call first needs it."}
			f.line("\n_TEXT = ", raw(text))
			return []gen.File{f.finishTable("_TEXT", table)}
		}
	}
	moduleOf, modules := map[string]string{}, map[string]string{}
	for _, r := range g.api.Resources {
		modules[r.Actions[0].Resource] = "bindings" + g.names.resources[r].module
		for _, m := range r.Methods() {
			moduleOf[m.Key] = modules[r.Actions[0].Resource]
		}
	}
	bindings := map[string][]*ir.TableBinding{}
	for _, b := range table.Bindings {
		bindings[moduleOf[b.Key]] = append(bindings[moduleOf[b.Key]], b)
	}
	files := []gen.File{
		g.tableInit(table, modules),
		tablePiece(g, "index", table.Bindings, func(text []byte, b *ir.TableBinding) []byte { return append(appendKey(text, b.Key), b.Index()...) }),
		tablePiece(g, "schemas", slices.Sorted(maps.Keys(table.Schemas)), func(text []byte, key string) []byte {
			return append(appendKey(text, key), table.Schemas[key].Value...)
		}),
	}
	for module, entries := range bindings {
		files = append(files, tablePiece(g, module, entries, func(text []byte, b *ir.TableBinding) []byte { return b.AppendJSON(appendKey(text, b.Key)) }))
	}
	return files
}

// tablePiece returns a module whose text is an object, with a line for each entry.
func tablePiece[T any](g *generator, module string, entries []T, appendMember func([]byte, T) []byte) gen.File {
	return code.Stream(g.Stage, gen.File{Path: g.folder + "_table/" + module + ".py"}, func(out *code.Buffer) {
		out.Add(header, "\nTEXT = r'''{")
		member, separator := make([]byte, 0, 4<<10), "\n"
		for _, entry := range entries {
			out.Add(separator)
			member, separator = appendMember(member[:0], entry), ",\n"
			out.Write(appendInRaw(out.AvailableBuffer(), member))
			out.Spill()
		}
		out.Line("\n}'''")
	})
}

func appendKey(text []byte, key string) []byte { return append(ir.AppendString(text, key), ':') }

// raw returns JSON as a raw string.
func raw(text []byte) string { return "r'''" + string(appendInRaw(nil, text)) + "'''" }

// appendInRaw writes JSON inside a raw string. Whatever could end that or hide in it is
// inside a JSON string, where an escape says the same.
func appendInRaw(buf, text []byte) []byte {
	for {
		at := 0
		for at < len(text) && text[at] <= '~' && text[at] != '\'' {
			at++
		}
		if buf = append(buf, text[:at]...); at == len(text) {
			return buf
		}
		buf, text = appendEscaped(buf, text[at:])
	}
}

func appendEscaped(buf, text []byte) (extended, rest []byte) {
	r, size := utf8.DecodeRune(text)
	if r == '\'' && !bytes.HasPrefix(text, []byte("'''")) {
		return append(buf, '\''), text[1:]
	}
	for _, unit := range utf16.AppendRune(nil, r) {
		buf = fmt.Appendf(buf, `\u%04x`, unit)
	}
	return buf, text[size:]
}

func (g *generator) tableInit(table *ir.Table, modules map[string]string) gen.File {
	f := g.newFile("_table/__init__.py")
	f.doc = doc{"The call table. Each piece is imported, and each entry parsed, when a call first needs it."}
	f.use("collections.abc", "Iterator")
	f.use("importlib", "import_module")
	f.line("\n_HEAD = ", raw(fmt.Appendf(nil, `{"format":%q,"api":%s}`, table.Format(), table.API.JSON())))
	f.line("_BINDINGS: dict[str, str] = {")
	for _, resource := range slices.Sorted(maps.Keys(modules)) {
		f.line("    ", quote(resource), ": ", quote(modules[resource]), ",")
	}
	f.line("}\n", tableLoader)
	return f.finishTable("_HEAD, _pieces", table)
}

// finishTable makes the table of the given arguments, and hands it the parts that its calls may use.
func (f *file) finishTable(arguments string, table *ir.Table) gen.File {
	f.line("\n_PARTS = ", bracketed("", "[", each(partsOf(table), quote), "]"))
	f.line("\nTABLE = ", f.use(f.runtime(""), "Table"), "(", arguments, ", parts=_PARTS)")
	return f.finish()
}
