// Package loader turns a source into a capability graph. A source is a Tangram
// manifest package, an OpenAPI or Swagger document, a graph file or a skill.
package loader

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/readlog"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/manifest"
	"github.com/tangram-gen/tangram-gen/loader/openapi"
	"github.com/tangram-gen/tangram-gen/loader/overlay"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// Options adjust how a source is read. The zero value is ready to use.
type Options struct {
	// Name replaces the name that the source gives itself.
	Name string
	// Overlays are the files of OpenAPI overlays to apply to a bare document, in order.
	Overlays []string
	// Names rename parts of a bare document. The patterns below see the new names.
	Names Names
	// Include and Exclude are patterns that select actions.
	Include, Exclude []string
	// Effects override those of a bare document's actions. The last that matches wins.
	Effects []EffectRule
	// AcceptLikelyReads makes Stateless the POSTs that look like reads. Effects overrule it.
	AcceptLikelyReads bool
	// CredentialParams name the parameters and fields of a bare document that are credentials.
	CredentialParams []string
	// Webhooks are patterns for the webhooks of a bare document whose payloads get types.
	Webhooks []string
	// CredentialEnv names another environment variable, To, for a scheme or "token", From.
	CredentialEnv []Rename
	// Paging overrides how actions are paged. The last that matches wins.
	Paging []PagingRule
	// Success replaces the API's success test. It is written as x-tangram-success is.
	Success *tree.Node
	// Strict makes every warning an error.
	Strict bool

	// Places says where settings were written, for the findings about them.
	Places map[Setting]ir.Position

	// RefRoot is the folder that file references must stay under. The default is the source's own.
	RefRoot string
	// RemoteRefs lets references to http and https URLs be fetched.
	RemoteRefs bool
	// FetchPkl lets Pkl download the dependencies that a package pins.
	FetchPkl bool
	// Stdin is what the path "-" reads. The default is [os.Stdin].
	Stdin io.Reader
	// HTTPClient fetches URLs. The default is [http.DefaultClient].
	HTTPClient *http.Client
	// KeepDocument fills [Source.Document].
	KeepDocument bool
	// KeepSamples fills [ir.Response.Samples], for a document or a package.
	KeepSamples bool
	// TreeDone, if set, is called once a bare document's tree is of no more use, shortly before loading ends.
	TreeDone func()

	origins     *openapi.Origins // both are a [Tracer]'s
	lastOverlay *tree.File
}

// A Setting is one value of an option, such as {"include", "Orders.*"}. Options
// are named as in tangram-gen.yaml.
type Setting struct{ Option, Value string }

// An EffectRule gives an effect to the actions that a pattern matches.
type EffectRule struct {
	Pattern string
	Effect  ir.Effect
}

// A PagingRule pages the bindings that a pattern matches.
type PagingRule struct {
	Pattern string
	Written *tree.Node // as x-tangram-pagination is
}

// A Kind is what a source turned out to be.
type Kind int

// The kinds of source.
const (
	Missing   Kind = iota // nothing is at the path
	Unknown               // unreadable, or none of the others
	Document              // OpenAPI or Swagger
	Package               // a Tangram manifest package
	GraphFile             // in either format, alone or in a skill
)

// A Source is all that loading found out.
type Source struct {
	Kind     Kind
	Graph    *ir.Graph         // nil exactly when the findings hold an error
	Package  *manifest.Package // of a valid Package
	Findings ir.Findings       // in the order in which they were found
	// Scopes are those of a skill. They hold for whatever is called through it or made from it.
	Scopes []ir.Scope
	// Whole is the graph before selection. It is there even if an option was
	// wrong, so that other mistakes can be found in the same run.
	Whole *ir.Graph
	// Document is the tree of a bare document, after its overlays and as OpenAPI 3.
	Document *tree.File
	// Referenced lists the files that the document's references named.
	Referenced []string
	// Tracer is nil unless the source is a bare document.
	Tracer *Tracer

	format1 *tree.Node // of a graph file in that format
}

// Load returns the graph of the source at path, and what there is to say about
// it. The graph is nil exactly when the findings hold an error.
//
// The path may be "-", an https URL that ends in "#sha256=" and the hash of its content,
// or an http URL on this machine, which needs no pin.
func Load(ctx context.Context, path string, opts Options) (*ir.Graph, ir.Findings) {
	s := Open(ctx, path, opts)
	return s.Graph, s.Findings
}

// Open is [Load] for a caller that needs to know more of the source. It never returns nil.
func Open(ctx context.Context, path string, opts Options) *Source {
	s := &Source{Kind: Unknown}
	switch local := s.localCopy(ctx, path, opts); {
	case s.Findings.Has(ir.Error):
	case IsLive(path):
		s.openLive(ctx, path, opts)
	case path != "-" && isSkill(local):
		readlog.Unrepeatable() // it is known by which files it has
		graph, data := s.readSkill(local)
		s.openFile(ctx, graph, data, opts)
	case path != "-" && manifest.Is(local):
		readlog.Unrepeatable() // Pkl reads for itself
		s.openPackage(ctx, local, opts)
	default:
		s.openFile(ctx, path, s.read(local, opts), opts)
	}
	if s.Graph != nil && (s.Kind == Package || s.format1 != nil) { // the others are marked as they are read
		s.Graph.MarkSecrets()
	}
	if s.Graph != nil {
		s.adjust(displayName(path), opts)
	}
	for i, f := range s.Findings {
		if opts.Strict && f.Severity == ir.Warning {
			s.Findings[i].Severity = ir.Error
		}
	}
	if s.Findings.Has(ir.Error) {
		s.Graph, s.Package = nil, nil
	}
	return s
}

func displayName(path string) string {
	if path == "-" {
		return "<stdin>"
	}
	if IsURL(path) {
		return withoutSecrets(path)
	}
	return path
}

func (s *Source) openPackage(ctx context.Context, path string, opts Options) {
	s.Kind = Package
	s.Package, s.Findings = manifest.Load(ctx, path, manifest.Options{Fetch: opts.FetchPkl, KeepSamples: opts.KeepSamples})
	if s.Package != nil {
		s.Graph = s.Package.Graph
	}
}

func (s *Source) openFile(ctx context.Context, path string, data []byte, opts Options) {
	if s.Findings.Has(ir.Error) {
		return
	}
	if g, ok := decodeUnedited(data); ok {
		s.Kind, s.Graph = GraphFile, g
		return
	}
	file, findings := tree.ParseShared(displayName(path), data)
	s.Findings = append(s.Findings, findings...)
	switch {
	case file == nil:
		if bytes.Contains(data, []byte(`"formatVersion"`)) || bytes.Contains(data, []byte(`"inputBindings"`)) {
			s.Kind = GraphFile
		}
	case tree.IsOpenAPI(file.Root):
		s.Tracer = &Tracer{path, data, opts}
		s.openDocument(ctx, path, file, endOf(file.Root, data), opts)
	case file.Root.Get("formatVersion") != nil:
		s.openGraph(file)
	default:
		s.Findings = nil // they would distract from the one that matters
		s.Findings.Add(ir.Error, file.Root.Position(), "source.kind", "%s", tree.Identify(file.Root))
	}
}

func (s *Source) read(path string, opts Options) (data []byte) {
	if path == "-" {
		if opts.Stdin == nil {
			opts.Stdin = os.Stdin
		}
		readlog.Unrepeatable()
		data, s.Findings = tree.Read(displayName(path), opts.Stdin)
		return data
	}
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		s.Kind = Missing
	}
	data, s.Findings = tree.ReadFile(path)
	return data
}

func (s *Source) openDocument(ctx context.Context, path string, file *tree.File, end fileEnd, opts Options) {
	s.Kind = Document
	lowering, release, err := s.references(ctx, path, opts)
	if err != nil {
		s.Findings.Add(ir.Error, ir.Position{File: file.Name}, "source.read", "%v", err)
		return
	}
	defer release()
	lowering.CredentialParams, lowering.Webhooks, lowering.Origins = opts.CredentialParams, opts.Webhooks, opts.origins
	lowering.KeepSamples = opts.KeepSamples
	if !s.applyOverlays(file, opts) {
		return
	}
	if opts.KeepDocument {
		s.Document = file
	}
	draft, findings := openapi.NewDraft(file, lowering)
	if sign := end.truncationAdvice(file.Root, findings); sign != "" {
		s.Findings = nil
		s.Findings.Add(ir.Error, end.at, "source.truncated", "the file looks cut off here; get the whole file or, if this is all of it, %s", sign)
		return
	}
	var notes ir.Findings
	if draft != nil {
		if opts.TreeDone != nil {
			opts.TreeDone()
		}
		s.Graph, notes = draft.Finish()
	}
	s.Findings = slices.Concat(s.Findings, findings, notes)
}

func (s *Source) applyOverlays(document *tree.File, opts Options) (ok bool) {
	var overlays []*tree.File
	for _, path := range opts.Overlays {
		data, findings := tree.ReadFile(path)
		if !findings.Has(ir.Error) {
			var file *tree.File
			file, findings = tree.Parse(path, data)
			overlays = append(overlays, file)
		}
		s.Findings = append(s.Findings, findings...)
	}
	if opts.lastOverlay != nil {
		overlays = append(overlays, opts.lastOverlay)
	}
	if !s.Findings.Has(ir.Error) {
		s.Findings = append(s.Findings, overlay.Apply(document, overlays...)...)
	}
	return !s.Findings.Has(ir.Error)
}

// references says where a document's references may lead. Standard input and
// a URL have no folder of their own, so they reach files only under RefRoot.
func (s *Source) references(ctx context.Context, path string, opts Options) (lowering openapi.Options, release func(), err error) {
	if IsURL(path) {
		path = "-"
	}
	lowering.Path, release = filepath.Base(path), func() {}
	if opts.RemoteRefs {
		lowering.Fetch = func(url string) ([]byte, error) {
			readlog.Unrepeatable()
			return fetch(ctx, opts.HTTPClient, url, 30*time.Second)
		}
	}
	folder := opts.RefRoot
	switch {
	case path == "-" && folder == "":
		return lowering, release, nil
	case folder == "":
		folder = filepath.Dir(path)
	case path != "-":
		lowering.Path, err = pathUnder(folder, path)
		if err != nil {
			return lowering, release, err
		}
	}
	root, err := os.OpenRoot(folder) // which also keeps symbolic links inside
	if err != nil && opts.RefRoot != "" {
		return lowering, release, fmt.Errorf("%w; give --ref-root a folder that exists", err)
	}
	if err == nil { // a folder that cannot be listed matters only if a reference needs it
		lowering.FS, release = recordingFS{readlog.FS(root), folder, &s.Referenced}, func() { _ = root.Close() }
	}
	return lowering, release, nil
}

func pathUnder(folder, path string) (string, error) {
	absoluteFolder, folderErr := filepath.Abs(folder)
	absolutePath, pathErr := filepath.Abs(path)
	relative, err := filepath.Rel(absoluteFolder, absolutePath)
	if errors.Join(folderErr, pathErr, err) != nil || !filepath.IsLocal(relative) {
		return "", fmt.Errorf("the source is not under %s; give --ref-root a folder that holds it", folder)
	}
	return filepath.ToSlash(relative), nil
}
