package config

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/internal/project/config/keys"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader"
)

// Name is the usual name of a configuration.
const Name = "tangram-gen.yaml"

var names = []string{Name, "tangram-gen.yml", "tangram-gen.json"}

// IsNamed reports whether a file has one of the names that [Find] looks for.
func IsNamed(path string) bool { return slices.Contains(names, filepath.Base(path)) }

// Find returns the configuration in a folder, or "". It never looks further up,
// so that a go:generate line cannot pick up another package's.
func Find(dir string) string {
	for _, name := range names {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			return filepath.Join(dir, name)
		}
	}
	return ""
}

// Load reads a configuration. Even with errors in the findings it returns what
// could be read, so that one run can also report what is wrong with that.
func Load(path string) (*File, ir.Findings) {
	f := &File{}
	root, findings := keys.Parse(path)
	if root == nil {
		return f, findings
	}
	d := &checker{findings}
	if root.Get("openapi") != nil || root.Get("swagger") != nil {
		d.fail(root.Position(), "this is an OpenAPI document, not a configuration; give it as SOURCE, or to `tangram-gen init`")
		return f, d.findings
	}
	d.findings = append(d.findings, keys.Decode(root, f, "the configuration")...)
	if len(f.Sources) == 0 && !d.findings.Has(ir.Error) {
		d.fail(root.Get("sources").Position(), "there is no source; add one, as `tangram-gen init SOURCE` does")
	}
	d.check(f)
	slices.SortStableFunc(d.findings, func(a, b ir.Finding) int { return a.Line - b.Line })
	return f, d.findings
}

// A checker finds the settings that do not go together.
type checker struct{ findings ir.Findings }

func (d *checker) fail(at ir.Position, format string, args ...any) {
	d.findings.Add(ir.Error, at, keys.CodeValue, format, args...)
}

func (d *checker) check(f *File) {
	if f.Runtime.Mode.Value == "import" && f.Runtime.Go.Value != "" {
		d.fail(f.Runtime.Go.At, "an imported runtime is not copied anywhere; remove this or the mode")
	}
	written, named := map[[2]string]keys.Text{}, map[string]keys.Text{}
	for _, entry := range f.Sources {
		s := entry.Value
		name := loader.PlainName(entry.Key.Value)
		if other, taken := named[name]; taken {
			d.fail(entry.Key.At, "this name and %q give the same credential variables, so each API would be sent the other's; rename one", other.Value)
		}
		named[name] = entry.Key
		if s.SHA256.Value != "" && (!loader.IsURL(s.Source.Value) || strings.Contains(s.Source.Value, loader.PinMark)) {
			d.fail(s.SHA256.At, "sha256 pins a source that is a URL with no pin of its own; remove it")
		}
		for _, t := range s.Targets {
			place := [2]string{t.Name, t.Dir.Value}
			if other, taken := written[place]; taken && t.Dir.Value != "" {
				d.fail(t.Dir.At, "the source %q writes its %s output to this folder too; give each a folder of its own", other.Value, t.Name)
			}
			written[place] = entry.Key
		}
	}
}
