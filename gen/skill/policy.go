package skill

import (
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
)

// A policy is what the runner may do. It holds no pattern, only what the
// patterns matched, so it reads the same whatever the source becomes.
type policy struct {
	backend  string   // replaces the source's server, if set
	backends []string // what --backend may name besides loopback
	files    string   // the folder of uploads and downloads, if any
	keys     []string // of grants, in the graph's order
	grants   map[string]grant
}

type grant struct {
	Method string `json:"method"`
	Path   string `json:"path"`
	ir.Grant
}

func newPolicy(g *ir.Graph, opts Options) (*policy, error) {
	p := &policy{backends: []string{}, grants: map[string]grant{}}
	if opts.Files != "" {
		if p.files = filepath.ToSlash(filepath.Clean(opts.Files)); filepath.IsLocal(p.files) {
			return nil, errors.New("the folder for files is inside the skill, whose lock a new file would break; choose another")
		}
	}
	for _, backend := range opts.Backends {
		if !isBaseURL(backend) {
			return nil, errors.New("a skill's backend is an http or https URL with no user, query or fragment, such as https://api.example.org/v1")
		}
		p.lock(backend)
		p.backend = p.backends[0]
	}
	for _, s := range g.Servers {
		// Locking a plain HTTP server would let an agent send credentials in the clear.
		if !s.Placeholder && isBaseURL(s.URL) && strings.HasPrefix(s.URL, "https:") {
			p.lock(s.URL)
		}
	}
	for t := range g.Targets() {
		said := g.Grant(opts.Policy, t)
		said.Allow = said.Allow && t.Action.Effect != ir.Stateless
		said.Confirmed = said.Confirmed && t.Action.RequiresConfirmation
		if said != (ir.Grant{}) {
			p.keys = append(p.keys, t.Key())
			p.grants[t.Key()] = grant{t.Binding.Method, t.Binding.Path, said}
		}
	}
	return p, nil
}

func isBaseURL(text string) bool {
	u, err := url.Parse(text)
	return err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != "" &&
		u.User == nil && !strings.ContainsAny(text, "?# ")
}

func (p *policy) lock(backend string) {
	if backend = strings.TrimRight(backend, "/"); !slices.Contains(p.backends, backend) {
		p.backends = append(p.backends, backend)
	}
}

func (p *policy) decide(t ir.Target) ir.Decision { return p.grants[t.Key()].DecideForAgent(t.Action) }

// encode writes one action to a line, so that a wider policy shows in review.
func (p *policy) encode() []byte {
	buf := fmt.Appendf(nil, "{\"backend\":%s,\n\"backends\":%s,\n\"files\":%s,\n\"actions\":{", compact(p.backend), compact(p.backends), compact(p.files))
	for i, key := range p.keys {
		if i > 0 {
			buf = append(buf, ',')
		}
		buf = fmt.Appendf(buf, "\n%s:%s", compact(key), compact(p.grants[key]))
	}
	return append(buf, "\n}}\n"...)
}
