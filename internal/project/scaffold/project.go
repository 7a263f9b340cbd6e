// Package scaffold writes the files that a project starts from, and which are
// the user's from then on: a configuration, a go:generate line, a Tangram package.
package scaffold

import (
	"bytes"
	"fmt"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/tangram-gen/tangram-gen/ir"
)

// A Setting is a key of a configuration with one value, a list or further settings.
type Setting struct {
	Key    string
	Value  string
	List   []string
	Nested []Setting
}

func (s Setting) empty() bool {
	return s.Value == "" && len(s.List) == 0 && !slices.ContainsFunc(s.Nested, func(n Setting) bool { return !n.empty() })
}

// Configuration returns a tangram-gen.yaml with one source. Empty settings are left out.
func Configuration(name string, settings []Setting) []byte {
	var b bytes.Buffer
	b.WriteString("# Read by `tangram-gen generate`. Paths are relative to this file.\nversion: 1\n")
	Setting{Key: "sources", Nested: []Setting{{Key: name, Nested: settings}}}.write(&b, "")
	if !slices.ContainsFunc(settings, func(s Setting) bool { return s.Key == "policy" && !s.empty() }) {
		b.WriteString("    # Calls are read-only until you permit more:\n    # policy:\n    #   permit: [Resource.Action]\n")
	}
	return b.Bytes()
}

func (s Setting) write(b *bytes.Buffer, indent string) {
	if s.empty() {
		return
	}
	fmt.Fprintf(b, "%s%s:", indent, scalar(s.Key))
	if s.Value != "" {
		b.WriteString(" " + scalar(s.Value))
	}
	b.WriteString("\n")
	for _, item := range s.List {
		fmt.Fprintf(b, "%s  - %s\n", indent, scalar(item))
	}
	for _, nested := range s.Nested {
		nested.write(b, indent+"  ")
	}
}

// scalar quotes any text that YAML could take for something else.
func scalar(text string) string {
	special := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._/-", r)
	}
	if text == "" || strings.ContainsFunc(text, special) || !unicode.IsLetter(rune(text[0])) && !strings.Contains(text, "/") || strings.EqualFold(text, "null") {
		return string(ir.ValueOf(text))
	}
	return text
}

// GenerateFile returns a new file for dir that holds a go:generate line. Its
// name is empty if a file there already has one for tangram-gen.
func GenerateFile(dir string) (name string, data []byte) {
	absolute, _ := filepath.Abs(dir) // without it the package has the fallback name
	pkg := packageName(filepath.Base(absolute))
	entries, _ := os.ReadDir(dir) // writing says what is wrong
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".go" {
			continue
		}
		source, _ := os.ReadFile(filepath.Join(dir, entry.Name()))
		if runsConfiguration(source) {
			return "", nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), "", source, parser.PackageClauseOnly)
		if err == nil && !bytes.Contains(source, []byte("//go:build ignore")) && !bytes.Contains(source, []byte("//go:build tools")) {
			pkg = strings.TrimSuffix(file.Name.Name, "_test")
		}
	}
	for name = "generate.go"; slices.ContainsFunc(entries, func(e os.DirEntry) bool { return strings.EqualFold(e.Name(), name) }); {
		name = "tangram_" + name
	}
	return name, fmt.Appendf(nil, "package %s\n\n//go:generate %s generate\n", pkg, invocation(absolute))
}

func runsConfiguration(source []byte) bool {
	for line := range strings.Lines(string(source)) {
		if strings.HasPrefix(line, "//go:generate ") && strings.HasSuffix(strings.TrimSpace(line), "tangram-gen generate") {
			return true
		}
	}
	return false
}

func packageName(folder string) string {
	name := strings.ToLower(strings.Join(strings.FieldsFunc(folder, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }), ""))
	if !token.IsIdentifier(name) || name == "main" { // a main package would need a main function
		return "api"
	}
	return name
}

// invocation prefers the version that the enclosing module pins as a tool.
func invocation(dir string) string {
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if module, err := os.ReadFile(filepath.Join(dir, "go.mod")); err == nil {
			if bytes.Contains(module, []byte("/cmd/tangram-gen")) {
				return "go tool tangram-gen"
			}
			break
		}
	}
	return "tangram-gen"
}
