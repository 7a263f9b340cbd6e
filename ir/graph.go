// Package ir is the capability graph: what an API lets a caller do, with every
// quirk of its source format already resolved. Loaders build a graph, and back
// ends and servers only read it. Nothing here knows a target language.
package ir

import (
	"slices"
	"strings"
)

// A Graph describes one API. It is frozen once a loader returns it, so it is
// safe for concurrent use; code that needs another graph makes a copy.
type Graph struct {
	// Name is short, lower-case and hyphenated. It is the default name of
	// generated packages and the NAME in credential variables.
	Name         string       `json:"name"`
	Package      Package      `json:"package"`
	Provenance   Provenance   `json:"provenance"`
	Requirements Requirements `json:"requirements,omitzero"`
	UI           Value        `json:"ui,omitempty"` // a manifest's root component
	Servers      []Server     `json:"servers,omitempty"`
	Schemes      []Scheme     `json:"schemes,omitempty"`
	Connector    *Connector   `json:"connector,omitempty"`
	Resources    []Resource   `json:"resources,omitempty"`
	Actions      []*Action    `json:"actions"`
	Success      *SuccessTest `json:"success,omitempty"`
	Webhooks     []Webhook    `json:"webhooks,omitempty"`

	// Types holds, by id, every type that an action or a webhook reaches.
	Types map[string]*Type `json:"types,omitempty"`

	whole *Graph // set in a view: see [Graph.Narrowed]
}

// A Package identifies the source of a graph.
type Package struct {
	ID          string `json:"id"` // "group/name"; the group of a bare document is "openapi"
	Version     string `json:"version"`
	Digest      string `json:"digest"`
	Title       string `json:"title,omitempty"`
	Description string `json:"description,omitempty"`
}

// Provenance says how far a graph may be trusted.
type Provenance struct {
	Origin              Origin `json:"origin"`
	ManifestSpecVersion string `json:"manifestSpecVersion,omitempty"`
	Authority           string `json:"authority"`                 // "development", "publishing" or "unknown"
	DevelopmentOnly     bool   `json:"developmentOnly,omitempty"` // the package has a local dependency
}

// An Origin is the kind of source that a graph was first lowered from.
type Origin string

// The origins. Calls to a manifest package follow Tangram's stricter rules.
const (
	FromOpenAPI  Origin = "openapi"
	FromManifest Origin = "manifest"
)

// Requirements are what a manifest package needs before it can be called.
type Requirements struct {
	Backend              string        `json:"backend,omitempty"` // "service", "connector" or "agent"
	Settings             []Requirement `json:"settings,omitempty"`
	Secrets              []Requirement `json:"secrets,omitempty"`
	InfrastructureClaims []Requirement `json:"infrastructureClaims,omitempty"`
}

// A Requirement is one setting, secret or claim.
type Requirement struct {
	Name     string `json:"name"`
	Required bool   `json:"required"`
}

// A Server is a declared base URL. A list of them starts with the preferred one.
type Server struct {
	URL         string `json:"url"` // variables replaced by their defaults; may be relative
	Description string `json:"description,omitempty"`
	Placeholder bool   `json:"placeholder,omitempty"` // such as example.com: never called
}

// A SuccessTest finds failures that come with a successful status: JSON bodies
// that have a value at Path, and another one than Equals.
type SuccessTest struct {
	Path   Path  `json:"path"`
	Equals Value `json:"equals"`
}

// A Resource groups actions.
type Resource struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
}

// An Action is the unit that policy speaks of.
type Action struct {
	ID                   string     `json:"id"` // see ActionID
	Resource             string     `json:"resource"`
	Name                 string     `json:"name"`
	Formerly             string     `json:"formerly,omitempty"` // the Name that earlier releases derived, which misled
	Summary              string     `json:"summary,omitempty"`  // one line
	Description          string     `json:"description,omitempty"`
	Effect               Effect     `json:"effect"`
	EffectInferred       bool       `json:"effectInferred,omitempty"`
	LikelyRead           bool       `json:"likelyRead,omitempty"` // a POST that looks like a read, and is a mutation until the user accepts that
	Idempotent           bool       `json:"idempotent,omitempty"`
	RequiresConfirmation bool       `json:"requiresConfirmation,omitempty"`
	Privileges           []string   `json:"privileges,omitempty"`
	Secrets              SecretRole `json:"secrets,omitempty"`
	Bindings             []*Binding `json:"bindings"`
}

// An Effect is what a call does to the world.
type Effect string

// The effects, from the weakest to the strongest.
const (
	Stateless    Effect = "Stateless"
	Reversible   Effect = "Reversible"
	Irreversible Effect = "Irreversible"
)

// Effects lists the effects, from the weakest to the strongest.
var Effects = []Effect{Stateless, Reversible, Irreversible}

// ParseEffect returns the effect with the given name, in any letter case.
func ParseEffect(name string) (Effect, bool) {
	i := slices.IndexFunc(Effects, func(e Effect) bool { return strings.EqualFold(string(e), name) })
	if i < 0 {
		return "", false
	}
	return Effects[i], true
}

// ActionID returns the id of an action of the package with the given id.
func ActionID(packageID, resource, name string) string {
	return packageID + "#" + resource + "." + name
}

// Ref returns the action's short reference, "Resource.Action".
func (a *Action) Ref() string { return a.Resource + "." + a.Name }

// Key returns the name under which the call table holds one of a's bindings.
func (a *Action) Key(b *Binding) string {
	if len(a.Bindings) == 1 {
		return a.Ref()
	}
	return a.Ref() + "@" + b.OperationID
}

// Blocked says why none of g's actions can be called, or returns "".
func (g *Graph) Blocked() string {
	r := g.Requirements
	if r.Backend == "agent" {
		return "an Agent package runs only on the Tangram platform"
	}
	if g.Connector != nil {
		return g.Connector.Unsupported // each call checks the values that it needs
	}
	if r.Backend == "" || r.Backend == "service" {
		return "" // a service's own backend holds its settings
	}
	var needed []string
	for _, need := range slices.Concat(r.Settings, r.Secrets, r.InfrastructureClaims) {
		if need.Required {
			needed = append(needed, need.Name)
		}
	}
	if len(needed) == 0 {
		return ""
	}
	return "the package requires " + strings.Join(needed, ", ") + ", and this graph does not say where they go; use the package itself, or a graph built with --format 2"
}

// A Webhook is a request that the API sends to its users. A callback is one too.
type Webhook struct {
	Name        string `json:"name"`
	Summary     string `json:"summary,omitempty"`
	Description string `json:"description,omitempty"`
	Deprecated  bool   `json:"deprecated,omitempty"`
	// CallbackOf holds the routes of the operations that give a callback its address.
	CallbackOf []string `json:"callbackOf,omitempty"`
	// Payload is nil if the body is not JSON, or was left untyped for its size.
	Payload *Schema `json:"payload,omitempty"`
}
