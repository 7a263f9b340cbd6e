package tangram

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// SignerConnector fits the requests of a Tangram connector to its vendor, and trims results for agents.
var SignerConnector = newPart("signer/connector", connectorSigner{})

type connectorSigner struct{}

func (connectorSigner) adapt(c *call, r *request) error {
	if err := cmp.Or(checkOverride(c.operation), addFills(c, r)); err != nil {
		return err
	}
	for _, d := range c.entry.Adaptation.Defaults {
		in := c.entry.byName[d.Input]
		if in != nil && !slices.ContainsFunc(c.args.params, func(arg argument) bool { return arg.inputSpec == in }) {
			r.addArgument(argument{in, parseAt(d.Value, nil)}, c.addStyled)
		}
	}
	if c.entry.Adaptation.Mail == nil || !r.hasBody {
		return nil
	}
	mail, err := partOf[encoder](c.operation, "codec/mail")
	if err != nil {
		return err
	}
	return mail.encode(c, r)
}

// checkOverride holds a base URL to the connector's rules. Loopback is exempt, for tests.
func checkOverride(op operation) error {
	c, base, declared := op.table.api.Connector, op.baseURL, op.table.api.Server.endpoint
	if base == nil || base.loopback || declared != nil && sameOrigin(base.url, declared.url) && base.path == declared.path {
		return nil
	}
	host := strings.ToLower(base.url.Hostname())
	allows := func(entry string) bool {
		return host == entry || strings.HasPrefix(entry, "*.") && strings.HasSuffix(host, entry[1:])
	}
	switch {
	case c.Fixed:
		return op.entry.fail(CodeInvalidArguments, "the connector's endpoint cannot be replaced, because endpointOverridable is false", "")
	case base.url.Scheme != "https":
		return op.entry.fail(CodeInvalidArguments, "a connector's endpoint must be https", "")
	case len(c.Hosts) > 0 && !slices.ContainsFunc(c.Hosts, allows):
		return op.entry.fail(CodeInvalidArguments, fmt.Sprintf("%s is not among the connector's hosts: %s", host, list(c.Hosts)), "")
	}
	return nil
}

func fills(op operation) []fill {
	return slices.Concat(op.table.api.Connector.Headers, op.entry.Adaptation.Variables)
}

// addFills names every missing value at once.
func addFills(c *call, r *request) error {
	var missing []string
	for _, f := range fills(c.operation) {
		if _, replaced := c.header[http.CanonicalHeaderKey(f.Wire)]; replaced && f.In == inHeader {
			continue
		}
		var e evaluation
		text, secret := e.join(c, f.Parts)
		for _, v := range e.unset {
			if need := v.String() + " (" + v.Env + ")"; (v.Required || f.In == inPath) && !slices.Contains(missing, need) {
				missing = append(missing, need)
			}
		}
		if len(missing) > 0 || f.In == inHeader && len(e.set) == 0 && len(e.unset) > 0 {
			continue
		}
		if fault := f.fault(text); fault != "" {
			return c.entry.fail(CodeInvalidArguments, "not sent: "+cmp.Or(list(e.set), f.Wire)+" "+fault, "")
		}
		r.hasSecrets = r.hasSecrets || secret
		if f.In == inHeader {
			r.header.Set(f.Wire, text)
		} else {
			r.variables = slices.Insert(r.variables, 0, pair{f.Wire, strictly.apply(text)})
		}
	}
	if len(missing) > 0 {
		return c.entry.fail(CodeUnsupportedRequirement, "not sent: set "+list(missing),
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

func lookUpValue(c *call, v connectorValue) string {
	value := c.settings[v.Name]
	if v.Secret {
		s := c.table.api.scheme(v.Name)
		value = secretValue(c, s, c.secrets.of(c.table, s))
	} else if value == "" && c.secrets.fromEnv != nil {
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
func (e *evaluation) join(c *call, parts []fillPart) (text string, secret bool) {
	for _, p := range parts {
		piece, hidden := p.Text, false
		if p.Value != "" {
			v := c.table.api.Connector.Values[p.Value]
			piece = lookUpValue(c, v)
			if piece == "" {
				e.unset = append(e.unset, v)
			} else {
				e.set, hidden = append(e.set, v.String()), v.Secret
			}
		} else if p.Base64 != nil {
			piece, hidden = e.join(c, p.Base64)
			piece = base64.StdEncoding.EncodeToString([]byte(piece))
		}
		if hidden {
			e.derived = append(e.derived, piece)
		}
		if hidden && c.masked {
			piece = mask
		}
		text, secret = text+piece, secret || hidden
	}
	return text, secret
}

func (connectorSigner) secrets(c *call) []string {
	var e evaluation
	if c.table.api.Connector != nil {
		for _, f := range fills(c.operation) {
			e.join(c, f.Parts)
		}
	}
	return e.derived
}

// decode trims JSON to the operation's agent view.
func (connectorSigner) decode(c *call, text []byte) ([]byte, bool) {
	v, err := parseJSON(text, c.limits.Depth)
	return appendJSON(nil, c.entry.Adaptation.View.trim(v, false)), err == nil
}

// trim keeps every key of a map, because those are the user's own names.
func (w *agentView) trim(v any, isMap bool) any {
	switch v := v.(type) {
	case []any:
		for i, item := range v {
			v[i] = w.trim(item, false)
		}
	case *object:
		kept := new(object)
		for _, m := range v.members {
			if isMap {
				kept.add(m.key, w.trim(m.value, false))
			} else if value := w.member(m); !slices.Contains(w.DropKeys, m.key) && (!w.DropEmpty || !isEmptyValue(value)) {
				kept.add(m.key, value)
			}
		}
		return kept
	}
	return v
}

func (w *agentView) member(m member) any {
	items, isList := m.value.([]any)
	lacksText := func(item any) bool { return typeOf(memberOf(item, w.TextField)) != typeString }
	if isList && slices.Contains(w.TextKeys, m.key) && !slices.ContainsFunc(items, lacksText) {
		return strings.Join(mapItems(items, func(item any) string { return stringOf(memberOf(item, w.TextField)) }), "")
	}
	return w.trim(m.value, slices.Contains(w.MapKeys, m.key))
}

func isEmptyValue(v any) bool {
	return v == nil || v == "" || len(itemsOf(v)) == 0 || typeOf(v) == typeObject && len(membersOf(v)) == 0
}
