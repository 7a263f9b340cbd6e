package python

import (
	"fmt"
	"path"
	"strings"
	"sync"

	"github.com/tangram-gen/tangram-gen/runtime"
)

// A runtimeModule is a source of the runtime, cut up as its formatter lays it out,
// and with the names that a copy gives the modules that it imports.
type runtimeModule struct {
	path        string
	imports     []imported // those that follow the docstring
	needs       []imported // the runtime's modules among them, by their own names
	onUse       []string   // those that its code imports
	pieces      []string   // of its heading and code, which are not joined so as not to be copied
	checksTypes bool       // they mention TYPE_CHECKING
}

// derived has what is made of the runtime's sources, since a client and a skill need much the same at the same time.
var derived sync.Map

func once[T any](key string, derive func() (T, error)) (T, error) {
	first, _ := derived.LoadOrStore(key, sync.OnceValues(derive))
	return first.(func() (T, error))()
}

func readModule(module string) (*runtimeModule, error) {
	return once(module, func() (*runtimeModule, error) { return cutModule(module) })
}

func cutModule(module string) (*runtimeModule, error) {
	stem := strings.ReplaceAll(module, ".", "/")
	for _, name := range []string{stem + ".py", stem + "/__init__.py"} {
		if text, err := runtime.Read(runtime.Python, "python/"+installedRuntime+"/"+name); err == nil {
			m := &runtimeModule{path: name}
			doc, body, _ := strings.Cut(strings.TrimPrefix(text, `"""`), "\"\"\"\n")
			doc = strings.ReplaceAll("# "+strings.ReplaceAll(strings.TrimSpace(doc), "\n", "\n# ")+"\n", "# \n", "#\n")
			m.pieces = []string{"\n\n# ---- " + name + " ----\n", doc, "\n"}
			m.cutCode(m.cutImports(body))
			return m, nil
		}
	}
	return nil, fmt.Errorf("the Python runtime has no part %s: there is no %s/%s.py", stem, installedRuntime, stem)
}

// cutImports returns what follows the imports.
func (m *runtimeModule) cutImports(body string) string {
	for body != "" {
		line, rest, _ := strings.Cut(body, "\n")
		if strings.HasSuffix(line, " import (") {
			line, rest, _ = strings.Cut(body, ")\n")
		}
		keyword, clause, _ := strings.Cut(strings.TrimLeft(line, " "), " ")
		module, names, _ := strings.Cut(clause, " ")
		switch {
		case keyword == "", line == "if TYPE_CHECKING:", keyword == "from" && module == "__future__":
		case keyword == "import":
			m.imports = append(m.imports, imported{module, "", line[0] == ' '})
		case keyword == "from":
			m.addImport(module, strings.TrimPrefix(names, "import "), line[0] == ' ')
		default:
			return body
		}
		body = rest
	}
	return body
}

func (m *runtimeModule) addImport(module, names string, checkOnly bool) {
	if module[0] == '.' {
		module = m.resolve(module)
		m.needs = append(m.needs, imported{module: module, checkOnly: checkOnly})
		module = "." + copiedModule(module)
	}
	for name := range strings.FieldsFuncSeq(names, func(r rune) bool { return r == ' ' || r == '\n' || r == ',' || r == '(' }) {
		m.imports = append(m.imports, imported{module, name, checkOnly})
	}
}

// cutCode renames the modules that the code imports on use.
func (m *runtimeModule) cutCode(code string) {
	const indentedImport = "    from ."
	m.checksTypes = strings.Contains(code, "TYPE_CHECKING")
	// A copy has no folders, so a part is found under another name.
	code = strings.Replace(code, `{kind}.{module}"`, `{kind}_{module}"`, 1)
	for {
		before, after, found := strings.Cut(code, indentedImport)
		m.pieces = append(m.pieces, before)
		if !found {
			return
		}
		relative, rest, _ := strings.Cut(after, " ")
		module := m.resolve("." + relative)
		m.onUse, m.pieces, code = append(m.onUse, module), append(m.pieces, indentedImport, copiedModule(module), " "), rest
	}
}

// resolve returns the module that a relative import in m names.
func (m *runtimeModule) resolve(relative string) string {
	name := strings.TrimLeft(relative, ".")
	folder := path.Join(path.Dir(m.path), strings.Repeat("../", len(relative)-len(name)-1))
	return strings.ReplaceAll(path.Join(folder, name), "/", ".")
}
