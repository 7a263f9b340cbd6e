package evaluate

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/apple/pkl-go/pkl"

	"github.com/tangram-gen/tangram-gen/loader/manifest/schema"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// Pkl sees two folders under a scheme of our own, and no real file at all.
const (
	scheme     = "tangram"
	packageURI = scheme + ":/package/"
	schemaURI  = scheme + ":/schema/"

	projectFile = "manifests/PklProject"
	lockFile    = projectFile + ".deps.json"
)

// A sandbox serves the package and the built-in schema to Pkl.
type sandbox struct {
	pkg  fs.FS
	lock []byte // stands in for the package's

	mu      sync.Mutex
	texts   map[string]string // the package's modules that were read
	sources map[string]*source
}

func newSandbox(pkg fs.FS, lock []byte) *sandbox {
	return &sandbox{pkg: pkg, lock: lock, texts: map[string]string{}, sources: map[string]*source{}}
}

// options allows what Tangram allows. Pkl downloads a dependency as an https
// resource, so dependencies too can only come from its cache.
func (s *sandbox) options(o *pkl.EvaluatorOptions) {
	o.OutputFormat = "json"
	o.Logger = pkl.NoopLogger
	o.AllowedModules = []string{"pkl:", "projectpackage:"}
	o.AllowedResources = []string{`prop:pkl\.`, "projectpackage:"}
	pkl.WithModuleReader(moduleReader{s})(o)
	pkl.WithResourceReader(resourceReader{s})(o)
	for _, web := range append(caseVariants("http"), caseVariants("https")...) {
		o.ModuleReaders = append(o.ModuleReaders, blockedScheme(web))
	}
}

// caseVariants returns a word in every mix of cases. Pkl's own readers match a
// scheme in any, and ours only as written.
func caseVariants(word string) []string {
	if word == "" {
		return []string{""}
	}
	var all []string
	for _, rest := range caseVariants(word[1:]) {
		all = append(all, word[:1]+rest, strings.ToUpper(word[:1])+rest)
	}
	return all
}

// A blockedScheme takes the place of Pkl's own reader of web modules, which
// sends its request first and consults the allowlist afterwards.
type blockedScheme string

func (b blockedScheme) Scheme() string                                { return string(b) }
func (blockedScheme) IsGlobbable() bool                               { return false }
func (blockedScheme) HasHierarchicalUris() bool                       { return true }
func (blockedScheme) IsLocal() bool                                   { return false }
func (blockedScheme) ListElements(url.URL) ([]pkl.PathElement, error) { return nil, errOutside }
func (blockedScheme) Read(url.URL) (string, error)                    { return "", errOutside }

func (*sandbox) Scheme() string            { return scheme }
func (*sandbox) IsGlobbable() bool         { return true }
func (*sandbox) HasHierarchicalUris() bool { return true }

var errOutside = errors.New("the path leads outside the package; move the file into it")

// mount returns the file system that holds a URL, and its path there.
func (s *sandbox) mount(u url.URL) (fsys fs.FS, name string, err error) {
	if !utf8.ValidString(u.Path) { // and so must not come back to Pkl in an error
		return nil, "", fs.ErrNotExist
	}
	top, rest, _ := strings.Cut(strings.TrimPrefix(path.Clean(u.Path), "/"), "/")
	switch top {
	case "package":
		return s.pkg, path.Clean(rest), nil
	case "schema":
		return schema.FS, path.Clean(rest), nil
	}
	return nil, "", errOutside
}

func (s *sandbox) ListElements(u url.URL) ([]pkl.PathElement, error) {
	fsys, name, err := s.mount(u)
	if err != nil {
		return nil, err
	}
	entries, err := fs.ReadDir(fsys, name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var elements []pkl.PathElement
	for _, entry := range entries {
		if utf8.ValidString(entry.Name()) {
			elements = append(elements, pkl.NewPathElement(entry.Name(), entry.IsDir()))
		}
	}
	return elements, err
}

func (s *sandbox) read(u url.URL) ([]byte, error) {
	if u.Path == "/package/"+lockFile {
		return s.lock, nil
	}
	fsys, name, err := s.mount(u)
	if err != nil {
		return nil, err
	}
	return ReadFile(fsys, name)
}

// ReadFile reads a regular file of bounded size, so never a pipe or a device.
func ReadFile(fsys fs.FS, name string) ([]byte, error) {
	info, err := fs.Stat(fsys, name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s: %w", name, fs.ErrNotExist)
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", name)
	case info.Size() > tree.MaxSize:
		return nil, fmt.Errorf("%s is larger than %d MiB", name, tree.MaxSize>>20)
	}
	return fs.ReadFile(fsys, name)
}

type resourceReader struct{ *sandbox }

func (r resourceReader) Read(u url.URL) ([]byte, error) {
	data, err := r.read(u)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, pkl.ResourceNotFound // so that read?() gives null
	}
	return data, err
}

type moduleReader struct{ *sandbox }

func (moduleReader) IsLocal() bool { return true }

// Read returns a module as UTF-8. Pkl crashes on anything else, and takes a byte-order mark for a token.
func (r moduleReader) Read(u url.URL) (string, error) {
	data, err := r.read(u)
	if err != nil {
		return "", err
	}
	text, findings := tree.Decode(u.Path, data)
	if name, ok := strings.CutPrefix(path.Clean(u.Path), "/package/"); ok {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.texts[name] = text
	}
	return text, findings.Err()
}

// modules lists the author's modules that Pkl has read.
func (s *sandbox) modules() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.texts)), func(name string) bool {
		return !strings.HasSuffix(name, ".pkl") || isSchemaModule(name, s.texts[name])
	})
}

// isSchemaModule recognises the schema where a package holds its own copy.
func isSchemaModule(name, text string) bool {
	return strings.Contains(text, "module ai.tangram.os."+strings.TrimSuffix(path.Base(name), ".pkl")+"\n")
}

// scanned returns the outline of a module, which is empty if Pkl has not read it.
func (s *sandbox) scanned(path, name string) *source {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.sources[path] == nil {
		s.sources[path] = scan(name, s.texts[path])
	}
	return s.sources[path]
}
