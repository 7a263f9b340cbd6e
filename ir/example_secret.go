package ir

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/tangram-gen/tangram-gen/internal/parallel"
)

// An exampleCensor drops the examples that are or hold a secret. Authors paste real
// credentials into examples, and scanners stop a push even for those that are made up.
type exampleCensor struct {
	secretMarker
	credentials map[string]bool // the folded names of parameters and fields that carry one
	dropped     map[string]bool // the secrets themselves, which another example may repeat
	kept        []*Value
	condemned   []*Value // left in place until all are judged, so that the order does not matter
	ownsSecret  bool     // the place belongs to an action that is about a secret
}

// dropSecretExamples follows the marking of fields, inputs and actions.
func (m secretMarker) dropSecretExamples() {
	credentials := map[string]bool{}
	for t := range m.g.Targets() {
		for _, together := range t.Binding.Security {
			for _, credential := range together {
				credentials[m.traitsOf(credential.Wire).folded] = credential.Wire != ""
			}
		}
	}
	ofSchemas := &exampleCensor{secretMarker: m, credentials: credentials, dropped: map[string]bool{}}
	ofBindings := &exampleCensor{secretMarker: secretMarker{m.g, maps.Clone(m.traits)}, credentials: credentials, dropped: map[string]bool{}}
	judging := parallel.Start(ofBindings.bindings)
	kept := append(ofSchemas.schemas(), judging()...)
	for _, example := range slices.Concat(ofSchemas.condemned, ofBindings.condemned) {
		*example = ""
	}
	maps.Copy(ofSchemas.dropped, ofBindings.dropped)
	dropRepeats(kept, ofSchemas.dropped)
}

// schemas judges the examples of all the graph's schemas, and returns those that it keeps.
func (c *exampleCensor) schemas() []*Value {
	var aboutSecrets []*Schema
	for t := range c.g.Targets() {
		c.ownsSecret = t.Action.Secrets != ""
		for _, in := range t.Binding.Inputs {
			c.named(in.Wire, in.Schema)
		}
		for _, s := range t.Binding.schemas() {
			c.schema(s)
			if c.ownsSecret && s != nil {
				aboutSecrets = append(aboutSecrets, s)
			}
		}
	}
	owners := c.g.countUses(aboutSecrets)
	for id, t := range c.g.Types {
		c.ownsSecret = owners[id] > 0
		c.schema(t.Schema)
	}
	c.ownsSecret = false
	for _, w := range c.g.Webhooks {
		c.schema(w.Payload)
	}
	return c.kept
}

// bindings judges the examples that bindings have apart from their schemas', and returns those that it keeps.
func (c *exampleCensor) bindings() []*Value {
	for t := range c.g.Targets() {
		c.ownsSecret = t.Action.Secrets != ""
		c.binding(t.Binding)
	}
	return c.kept
}

func (c *exampleCensor) binding(b *Binding) {
	for _, in := range b.Inputs {
		c.judge(&in.Example, in.Schema, in.Example != "" && c.isSecret(in.Wire, in.Schema))
	}
	if b.Body != nil && b.Body.Example != "" {
		c.judge(&b.Body.Example, b.Body.Schema, c.isSecret("value", b.Body.Schema) && c.g.holdsText(b.Body.Schema, 0))
	}
	if b.Result != nil && b.Result.Example != "" {
		c.judge(&b.Result.Example, orAny(b.Result.Schema), c.ownsSecret)
	}
}

func (c *exampleCensor) schema(root *Schema) {
	if root == nil {
		return
	}
	root.Walk(func(s *Schema) {
		c.judge(&s.Example, s, false)
		for _, p := range s.Properties {
			c.named(p.Name, p.Schema)
		}
	})
}

// named drops all the examples of a secret, down to the types that it refers to, since generated code documents those.
func (c *exampleCensor) named(name string, s *Schema) {
	if !c.mayHaveExample(s) || !c.isSecret(name, s) {
		return
	}
	seen := map[string]bool{}
	var drop func(*Schema)
	drop = func(inner *Schema) {
		c.judge(&inner.Example, inner, true)
		if inner.Ref != "" && !seen[inner.Ref] {
			seen[inner.Ref] = true
			c.g.Resolve(inner).Walk(drop)
		}
	}
	s.Walk(drop)
}

// mayHaveExample spares most properties the judging of their names.
func (c *exampleCensor) mayHaveExample(s *Schema) bool {
	target := c.g.Resolve(s)
	for range target.Children() {
		return true
	}
	return s.Example != "" || target.Example != ""
}

// isSecret is wider than [Schema.Secret], since all that it costs is an example: a PIN may be a number.
func (c *exampleCensor) isSecret(name string, s *Schema) bool {
	target := c.g.Resolve(s)
	switch {
	case s.Public || target.Public || target.Kind == Boolean || len(target.Enum) > 0:
		return false
	case c.g.isDeclaredSecret(s):
		return true
	}
	return len(target.Properties) == 0 && (c.isSecretName(name) || c.ownsSecret && c.traitsOf(name).owned)
}

func (c *exampleCensor) isSecretName(name string) bool {
	traits := c.traitsOf(name)
	return traits.listed || traits.folded == "token" || traits.folded == "authorization" || c.credentials[traits.folded]
}

func (c *exampleCensor) judge(example *Value, s *Schema, secret bool) {
	switch {
	case *example == "":
	case c.holdsSecret([]*Schema{s}, example.decode(), secret):
		c.condemned = append(c.condemned, example)
	default:
		c.kept = append(c.kept, example)
	}
}

// holdsSecret looks through all of a value, to which each of the schemas may apply, and remembers the secrets.
func (c *exampleCensor) holdsSecret(schemas []*Schema, value any, secret bool) bool {
	const shortestRepeat = 8 // a shorter text is in other examples by chance
	secret = secret || slices.ContainsFunc(schemas, c.g.isDeclaredSecret)
	found := secret
	switch value := value.(type) {
	case string:
		if secret && len(value) >= shortestRepeat {
			c.dropped[strings.Trim(string(ValueOf(value)), `"`)] = true
		}
		return secret || c.quotesSecret(value)
	case []any:
		for i, item := range value {
			found = c.holdsSecret(c.inside(schemas, func(s *Schema) []*Schema { return []*Schema{s.item(i)} }), item, secret) || found
		}
	case map[string]any:
		for name, member := range value {
			fields := c.inside(schemas, func(s *Schema) []*Schema { return s.mayDescribe(name) })
			found = c.holdsSecret(fields, member, secret || c.isSecretMember(value, name, fields)) || found
		}
	}
	return found
}

// isSecretMember also knows the value beside a label, as in {"name": "PASSWORD", "value": …}.
func (c *exampleCensor) isSecretMember(object map[string]any, name string, fields []*Schema) bool {
	if len(fields) == 0 {
		fields = []*Schema{&anySchema}
	}
	isLabel := func(key string) bool {
		label, _ := object[key].(string)
		return label != "" && c.isSecretName(label)
	}
	return slices.ContainsFunc(fields, func(s *Schema) bool { return c.isSecret(name, s) }) ||
		c.traitsOf(name).folded == "value" && slices.ContainsFunc(slices.Collect(maps.Keys(object)), isLabel)
}

// inside returns the parts of the schemas, and of all others that apply to the same value.
func (c *exampleCensor) inside(schemas []*Schema, parts func(*Schema) []*Schema) (found []*Schema) {
	seen := map[*Schema]bool{nil: true}
	for pending := slices.Clone(schemas); len(pending) > 0; pending = pending[1:] {
		if s := c.g.Resolve(pending[0]); !seen[s] {
			seen[s] = true
			found, pending = append(found, parts(s)...), slices.AppendSeq(pending, s.Applied())
		}
	}
	return slices.DeleteFunc(found, func(s *Schema) bool { return s == nil })
}

// mayDescribe returns the schemas that an object's member may have.
func (s *Schema) mayDescribe(name string) []*Schema {
	if p := s.Property(name); p != nil {
		return []*Schema{p}
	}
	schemas := []*Schema{s.AdditionalProperties}
	for _, p := range s.PatternProperties {
		schemas = append(schemas, p.Schema)
	}
	return schemas
}

// quotesSecret reports whether text has a private key, a URL with a password, or a secret's name
// with a value, as a query, a header, JSON or XML would write it.
func (c *exampleCensor) quotesSecret(text string) bool {
	_, address, _ := strings.Cut(text, "://")
	authority, _, _ := strings.Cut(address, "/")
	user, _, hasUser := strings.Cut(authority, "@")
	if hasUser && strings.Contains(user, ":") || strings.Contains(text, "PRIVATE KEY") || strings.HasPrefix(text, "Bearer ") {
		return true
	}
	for end := strings.IndexAny(text, "=:>"); end >= 0; end = strings.IndexAny(text, "=:>") {
		before := strings.TrimRight(text[:end], `"' `)
		start := strings.LastIndexFunc(before, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '-' })
		if name := before[start+1:]; name != "" && c.isSecretName(name) {
			return true
		}
		text = text[end+1:]
	}
	return false
}

// dropRepeats drops the examples that have a secret's text under another name, as a password's confirmation does.
func dropRepeats(examples []*Value, secrets map[string]bool) {
	if len(secrets) == 0 {
		return
	}
	var pairs []string
	for secret := range secrets {
		pairs = append(pairs, secret, "")
	}
	remover := strings.NewReplacer(pairs...) // which looks for all of them at once
	repeats := make([]bool, len(examples))   // an example may be listed twice, so none is changed yet
	parallel.For(len(examples), func(i int) { repeats[i] = remover.Replace(string(*examples[i])) != string(*examples[i]) })
	for i, example := range examples {
		if repeats[i] {
			*example = ""
		}
	}
}
