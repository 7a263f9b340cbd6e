package python

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/tangram-gen/tangram-gen/gen"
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
			f.line("\n_TEXT = ", string(appendRaw(nil, text)))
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
	pieces := map[string][]byte{"index": nil, "schemas": nil}
	for _, e := range table.Bindings {
		pieces["index"] = appendEntry(pieces["index"], e.Key, e.Index())
		pieces[moduleOf[e.Key]] = appendEntry(pieces[moduleOf[e.Key]], e.Key, e.JSON())
	}
	for _, key := range slices.Sorted(maps.Keys(table.Schemas)) {
		pieces["schemas"] = appendEntry(pieces["schemas"], key, table.Schemas[key].Value)
	}
	files := []gen.File{g.tableInit(table, modules)}
	for module, entries := range pieces {
		text := appendRaw([]byte(header+"\nTEXT = "), slices.Concat([]byte("{"), entries, []byte("\n}")))
		files = append(files, gen.File{Path: "_table/" + module + ".py", Data: append(text, '\n')})
	}
	return files
}

func appendEntry(entries []byte, key string, value ir.Value) []byte {
	if entries != nil {
		entries = append(entries, ',')
	}
	return append(append(ir.AppendString(append(entries, '\n'), key), ':'), value...)
}

// appendRaw writes JSON as a raw string. Whatever could end it or hide in it is
// inside a JSON string, where an escape says the same.
func appendRaw(buf, text []byte) []byte {
	buf = append(slices.Grow(buf, len(text)+16), "r'''"...)
	for len(text) > 0 {
		at := bytes.IndexFunc(text, func(r rune) bool { return r > '~' || r == '\'' })
		if at < 0 {
			at = len(text)
		}
		buf, text = append(buf, text[:at]...), text[at:]
		if len(text) > 0 {
			buf, text = appendEscaped(buf, text)
		}
	}
	return append(buf, "'''"...)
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
	f.line("\n_HEAD = ", string(appendRaw(nil, fmt.Appendf(nil, `{"format":%q,"api":%s}`, table.Format(), table.API.JSON()))))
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
