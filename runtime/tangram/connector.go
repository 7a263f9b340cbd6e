package tangram

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
)

// A connector says how a Tangram package's requests reach a vendor.
type connector struct {
	Values  map[string]connectorValue `json:"values"`
	Headers []fill                    `json:"headers"`
	Fixed   bool                      `json:"fixed"`
	Hosts   []string                  `json:"hosts"`
}

// A connectorValue is a setting, or the secret of the scheme with its name.
type connectorValue struct {
	Name     string `json:"name"`
	Secret   bool   `json:"secret"`
	Env      string `json:"env"`
	Required bool   `json:"required"`
	Default  string `json:"default"`
}

// A fill is a header, or a variable of the path or the query, made of parts.
type fill struct {
	In    string     `json:"in"`
	Wire  string     `json:"wire"`
	Parts []fillPart `json:"parts"`
}

type fillPart struct {
	Text   string     `json:"text"`
	Value  string     `json:"value"`
	Base64 []fillPart `json:"base64"`
}

// An adaptation is how one operation differs from the vendor's.
type adaptation struct {
	Variables []fill `json:"variables"`
	Defaults  []struct {
		Input string          `json:"input"`
		Value json.RawMessage `json:"value"`
	} `json:"defaults"`
	Mail        *mailAdapter `json:"mail"`
	MailText    bool         `json:"mailText"`
	View        *agentView   `json:"view"`
	Unsupported string       `json:"unsupported"`
}

// WithSetting sets one of a connector's settings, such as its "tenant". Its
// secrets are credentials: see [WithCredential] and [WithToken].
func WithSetting(name, value string) Option {
	return func(c *config) { c.settings = withKey(c.settings, name, value) }
}

func (a *api) checkSettings(settings map[string]string) error {
	if len(settings) == 0 {
		return nil
	}
	var names []string
	for _, v := range cmp.Or(a.Connector, &connector{}).Values {
		if !v.Secret {
			names = append(names, v.Name)
		}
	}
	slices.Sort(names)
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		if !slices.Contains(names, name) {
			return badArgument("%s uses no setting %q; its settings are: %s", a.Name, name, cmp.Or(list(names), "none"))
		}
	}
	return nil
}

// connectorCredentials lists the secrets that a connector's templates may need fetched.
func (a *api) connectorCredentials() (all []credential) {
	if a.Connector != nil {
		for _, s := range a.Schemes {
			all = append(all, credential{Scheme: s.Name})
		}
	}
	return all
}

func (x *exchange) adaptRequest(r *request) error {
	a := &x.entry.Adaptation
	if a.Unsupported != "" {
		return x.fail(CodeUnsupportedRequirement, "not sent: "+a.Unsupported, "")
	}
	if x.table.api.Connector == nil {
		return nil
	}
	if err := cmp.Or(x.checkOverride(), x.addFills(r)); err != nil {
		return err
	}
	for _, d := range a.Defaults {
		in := x.entry.byName[d.Input]
		if in != nil && !slices.ContainsFunc(x.args.params, func(arg argument) bool { return arg.input == in }) {
			r.addArgument(argument{in, parseAt(d.Value, nil)})
		}
	}
	if a.Mail != nil && r.hasBody {
		return x.adaptMail(r, a.Mail)
	}
	return nil
}

// checkOverride holds a base URL to the connector's rules. Loopback is exempt, for tests.
func (x *exchange) checkOverride() error {
	c, base, declared := x.table.api.Connector, x.baseURL, x.table.api.Server.endpoint
	if base == nil || base.loopback || declared != nil && sameOrigin(base.url, declared.url) && base.path == declared.path {
		return nil
	}
	host := strings.ToLower(base.url.Hostname())
	allows := func(entry string) bool {
		return host == entry || strings.HasPrefix(entry, "*.") && strings.HasSuffix(host, entry[1:])
	}
	switch {
	case c.Fixed:
		return x.fail(CodeInvalidArguments, "the connector's endpoint cannot be replaced, because endpointOverridable is false", "")
	case base.url.Scheme != "https":
		return x.fail(CodeInvalidArguments, "a connector's endpoint must be https", "")
	case len(c.Hosts) > 0 && !slices.ContainsFunc(c.Hosts, allows):
		return x.fail(CodeInvalidArguments, fmt.Sprintf("%s is not among the connector's hosts: %s", host, list(c.Hosts)), "")
	}
	return nil
}

func (x *exchange) fills() []fill {
	return slices.Concat(x.table.api.Connector.Headers, x.entry.Adaptation.Variables)
}

// addFills names every missing value at once.
func (x *exchange) addFills(r *request) error {
	var missing []string
	for _, f := range x.fills() {
		if _, replaced := x.header[http.CanonicalHeaderKey(f.Wire)]; replaced && f.In == inHeader {
			continue
		}
		var e evaluation
		text, secret := e.join(x, f.Parts)
		for _, v := range e.unset {
			if need := v.String() + " (" + v.Env + ")"; (v.Required || f.In == inPath) && !slices.Contains(missing, need) {
				missing = append(missing, need)
			}
		}
		if len(missing) > 0 || f.In == inHeader && len(e.set) == 0 && len(e.unset) > 0 {
			continue
		}
		if fault := f.fault(text); fault != "" {
			return x.fail(CodeInvalidArguments, "not sent: "+cmp.Or(list(e.set), f.Wire)+" "+fault, "")
		}
		if r.hasSecrets = r.hasSecrets || secret; f.In == inHeader {
			r.header.Set(f.Wire, text)
		} else {
			r.variables = slices.Insert(r.variables, 0, pair{f.Wire, strictly.apply(text)})
		}
	}
	if len(missing) > 0 {
		return x.fail(CodeUnsupportedRequirement, "not sent: set "+list(missing),
			"use tangram.WithCredential, WithSetting or WithEnvCredentials")
	}
	return nil
}

func (f fill) fault(text string) string {
	switch {
	case hasControl(text):
		return controlFault
	case f.In == inPath && (strings.ContainsAny(text, `/\`) || countDotSegments(text) > 0):
		return `goes in a path, so it must not be "." or "..", or hold a slash or a backslash`
	}
	return ""
}

func (v connectorValue) String() string {
	if v.Secret {
		return "the secret " + v.Name
	}
	return "the setting " + v.Name
}

func (x *exchange) connectorValue(v connectorValue) string {
	value := x.settings[v.Name]
	if v.Secret {
		value = x.secret(x.table.api.scheme(v.Name))
	} else if value == "" && x.secrets.fromEnv != nil {
		value = getenv(v.Env)
	}
	return cmp.Or(strings.TrimSpace(value), v.Default)
}

// An evaluation records what went into a fill.
type evaluation struct {
	set     []string
	unset   []connectorValue
	derived []string // secrets, which may be defaults, and their encodings
}

// join returns the text of parts, and whether a secret went into it.
func (e *evaluation) join(x *exchange, parts []fillPart) (text string, secret bool) {
	for _, p := range parts {
		piece, hidden := p.Text, false
		if p.Value != "" {
			v := x.table.api.Connector.Values[p.Value]
			if piece = x.connectorValue(v); piece == "" {
				e.unset = append(e.unset, v)
			} else {
				e.set, hidden = append(e.set, v.String()), v.Secret
			}
		} else if p.Base64 != nil {
			piece, hidden = e.join(x, p.Base64)
			piece = base64.StdEncoding.EncodeToString([]byte(piece))
		}
		if hidden {
			e.derived = append(e.derived, piece)
		}
		if hidden && x.masked {
			piece = mask
		}
		text, secret = text+piece, secret || hidden
	}
	return text, secret
}

func (x *exchange) derivedSecrets() []string {
	var e evaluation
	if x.table.api.Connector != nil {
		for _, f := range x.fills() {
			e.join(x, f.Parts)
		}
	}
	return e.derived
}
