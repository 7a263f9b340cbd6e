package ir

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/internal/parallel"
	"github.com/tangram-gen/tangram-gen/ir/words"
)

// MarkSecrets sets [Schema.Secret] on every field and input that holds a secret, and
// [Action.Secrets] on every action that is about one, and drops each secret's default and examples.
// It returns the reads that turned out to mint a credential, which are now Irreversible.
//
// Loaders and [Decode] call it before they return a graph. A second call changes nothing.
func (g *Graph) MarkSecrets() (minting []Target) {
	m := secretMarker{g, map[string]nameTraits{}}
	for _, t := range g.Types {
		m.markFields(t.Schema, t.Path)
	}
	targets := slices.Collect(g.Targets())
	roles := make([]SecretRole, len(targets))
	parallel.For(len(targets), func(i int) { roles[i] = g.secretRole(targets[i].Binding) })
	for i, t := range targets {
		m.markInputs(t.Binding)
		a := t.Action
		if a.Secrets != MintsSecret {
			a.Secrets = cmp.Or(roles[i], a.Secrets)
		}
		if a.Secrets == MintsSecret && a.Effect == Stateless && a.EffectInferred {
			a.Effect, a.RequiresConfirmation, a.Idempotent = Irreversible, true, false
			minting = append(minting, t)
		}
	}
	m.dropSecretExamples()
	if g.Connector != nil {
		for i, v := range g.Connector.Values {
			if v.Secret {
				g.Connector.Values[i].Default = ""
			}
		}
	}
	return minting
}

type secretMarker struct {
	g      *Graph
	traits map[string]nameTraits // by name, since a large API repeats its names
}

// nameTraits are what a field's name says by itself.
type nameTraits struct {
	folded        string
	listed, owned bool // see [SecretNames.IsSecret] and [SecretNames.IsOwned]
}

func (m secretMarker) traitsOf(name string) nameTraits {
	traits, known := m.traits[name]
	if !known {
		folded := Fold(name)
		traits = nameTraits{folded, secretNames.IsSecret(folded), secretNames.IsOwned(folded)}
		m.traits[name] = traits
	}
	return traits
}

func (m secretMarker) isListed(name string) bool { return m.traitsOf(name).listed }

// markFields marks the properties of a type, which has the given path.
func (m secretMarker) markFields(s *Schema, path []string) {
	m.dropSecretDefault(s)
	for i, p := range s.Properties {
		name := m.traitsOf(p.Name)
		s.Properties[i].Schema = m.marked(p.Schema, name.listed || (name.owned || p.Name == "number") && isSecretByOwner(s, path, p))
	}
	for applied := range s.Applied() {
		m.markFields(applied, path)
	}
}

func (m secretMarker) markInputs(b *Binding) {
	body := &anySchema
	if b.Body != nil {
		body = m.g.Resolve(b.Body.Schema)
	}
	property := body.PropertyIndex()
	for _, in := range b.Inputs {
		name := m.traitsOf(in.Wire)
		in.Schema = m.marked(in.Schema, name.listed || name.folded == "authorization" || name.folded == "token" && !b.pagesBy(in))
		if field := property(in.Wire); in.In == InField && field != nil && (field.Secret || in.Schema.Secret) {
			in.Schema = m.marked(in.Schema, true)
			m.dropDefaults(field)
		}
		if in.Schema.Secret && b.Adaptation != nil {
			b.Adaptation.Defaults = slices.DeleteFunc(b.Adaptation.Defaults, func(d QueryDefault) bool { return d.Input == in.Name })
		}
	}
}

func (b *Binding) pagesBy(in *Input) bool {
	return b.Paging != nil && len(b.Paging.Input) > 0 && b.Paging.Input[0] == in.Name
}

// marked returns s, or a marked copy if its source or its name says that it is a secret.
func (m secretMarker) marked(s *Schema, named bool) *Schema {
	m.dropSecretDefault(s)
	if !m.g.isDeclaredSecret(s) && (!named || s.Public || m.g.Resolve(s).Public || !m.g.holdsText(s, 0)) {
		return s
	}
	secret := *s
	secret.Secret = true
	m.dropDefaults(&secret)
	return &secret
}

// dropDefaults also reaches the type that s refers to, since generated code documents that.
func (m secretMarker) dropDefaults(s *Schema) {
	s.Walk(func(inner *Schema) {
		inner.Default = ""
		m.g.Resolve(inner).Default = ""
	})
}

// dropSecretDefault drops a default that is a secret, or an object with one in it.
func (m secretMarker) dropSecretDefault(s *Schema) {
	if s.Default == "" {
		return
	}
	if m.g.isDeclaredSecret(s) || strings.Contains(string(s.Default), "{") && m.hasSecretMember(s, s.Default.decode()) {
		s.Default = ""
	}
}

func (m secretMarker) hasSecretMember(s *Schema, value any) bool {
	switch value := value.(type) {
	case []any:
		return slices.ContainsFunc(value, func(item any) bool { return m.hasSecretMember(orAny(m.g.Resolve(s).Items), item) })
	case map[string]any:
		for name, member := range value {
			field := orAny(m.g.Resolve(s).Property(name))
			if m.isListed(name) || m.g.isDeclaredSecret(field) || m.hasSecretMember(field, member) {
				return true
			}
		}
	}
	return false
}

func orAny(s *Schema) *Schema { return cmp.Or(s, &Schema{}) }

// anySchema is only ever read.
var anySchema Schema

// isDeclaredSecret reports whether the source itself says so. A flag or a choice is no secret, and
// a writeOnly object is only a part of a request, whose fields are judged one by one.
func (g *Graph) isDeclaredSecret(s *Schema) bool {
	target := g.Resolve(s)
	if s.Public || target.Public || target.Kind == Boolean || len(target.Enum) > 0 {
		return false
	}
	return s.Secret || target.Secret || target.Format == "password" || s.WriteOnly && g.holdsText(s, 0)
}

// holdsText reports whether s may be free text, or a list or a map of that.
func (g *Graph) holdsText(s *Schema, depth int) bool {
	const deepest = 3
	s = g.Resolve(s)
	switch {
	case depth > deepest, len(s.Enum) > 0, len(s.Properties) > 0, s.Format == "date-time", s.Format == "date", s.Format == "binary":
		return false
	case s.Union != nil:
		isRecord := func(v Variant) bool { return len(g.Resolve(v.Schema).Properties) > 0 }
		return !slices.ContainsFunc(s.Union.Variants, isRecord) &&
			slices.ContainsFunc(s.Union.Variants, func(v Variant) bool { return g.holdsText(v.Schema, depth+1) })
	case s.Items != nil:
		return g.holdsText(s.Items, depth+1)
	case s.AdditionalProperties != nil:
		return g.holdsText(s.AdditionalProperties, depth+1)
	}
	return s.Kind == String
}

var (
	// wrapperWords end a type's name without saying what it is.
	wrapperWords = wordSet("response request result reply output input body dto model item items list object info details " +
		"status spec create created update new read out public private data value version versions 200 201")
	// accessWords, near a field named "token", say that it lets its holder in.
	accessWords = wordSet("auth authentication authenticate authenticated authorization authorize oauth oauth2 bearer jwt access secret " +
		"credential credentials login signin session api webhook hook runner registration invite invitation user account bot integration")
	positionWords = wordSet("page pages paging pagination next cursor continuation")
)

func wordSet(text string) func(string) bool {
	set := strings.Fields(text)
	return func(word string) bool { return slices.Contains(set, word) }
}

// isSecretByOwner judges a field whose name, such as "value", says nothing by itself.
func isSecretByOwner(object *Schema, path []string, p Property) bool {
	if p.Name == "number" { // a payment card's
		return object.Property("cvc") != nil || object.Property("cvv") != nil
	}
	if !secretNames.IsOwned(p.Name) || isLabel(object, p.Name) {
		return false
	}
	owner := words.Split(strings.Join(path, " "))
	subject := owner
	for len(subject) > 1 && wrapperWords(subject[len(subject)-1]) {
		subject = subject[:len(subject)-1]
	}
	if Fold(p.Name) != "token" {
		return namesSecret(subject)
	}
	about := words.Split(p.Schema.Description)
	return !slices.ContainsFunc(about, positionWords) &&
		(namesSecret(subject) || slices.ContainsFunc(owner, accessWords) || slices.ContainsFunc(about, accessWords))
}

// isLabel reports whether a field is the "key" that names the "value" beside it.
func isLabel(object *Schema, name string) bool {
	return Fold(name) == "key" && slices.ContainsFunc(object.Properties, func(p Property) bool { return Fold(p.Name) == "value" })
}

// namesSecret reports whether a phrase, such as "runner registration tokens", ends in a kind of secret.
func namesSecret(phrase []string) bool {
	const longestName = 2 // words
	name := strings.TrimSuffix(strings.Join(phrase[max(0, len(phrase)-longestName):], ""), "s")
	return name == "token" || secretNames.IsSecret(name)
}

// SecretNames is the one list of names by which a field counts as a secret.
// A name is compared in its [Fold]ed form. docs/reference/secrets.md has the same list.
type SecretNames struct {
	// Secret are the endings of a secret's name, perhaps in the plural.
	Secret []string `json:"secret"`
	// Forms may follow an ending, as in "password_hash".
	Forms []string `json:"forms"`
	// Spared are the words that make "WORD_token" a position or a receipt.
	// Any other name of that form is a secret's.
	Spared []string `json:"spared"`
	// Public are the words that clear any name that holds one.
	Public []string `json:"public"`
	// Owned are secret only in an object that is itself a secret or a credential.
	Owned []string `json:"owned"`
}

var secretNames = SecretNames{
	Secret: strings.Fields(`password passwd passphrase passcode secret credential jwt kubeconfig jitconfig credentialspec connectionstring
		apikey accesskey secretkey privatekey signingkey encryptionkey masterkey sharedkey accountkey authkey clientkey licensekey streamkey
		accesstoken refreshtoken authtoken apitoken authorizationheader recoverycode backupcode cvc cvv cardnumber`),
	Forms: strings.Fields(`value data string text plaintext binary base64 pem hash material`),
	Spared: strings.Fields(`page paging pagination next prev previous continuation continue cursor marker scroll offset start end
		forward backward after before sync delta skip resume query search
		idempotency idempotence request change lock version sequence task upload job
		network payment card source base quote eos bos pad stop`),
	Public: strings.Fields(`public publishable`),
	Owned:  strings.Fields(`value data stringdata token key content payload plaintext hash sha1 access refresh primarykey secondarykey`),
}

// IsSecretName is [SecretNames.IsSecret] for the one list.
func IsSecretName(name string) bool { return secretNames.IsSecret(name) }

// Fold returns name in small ASCII letters and digits, without anything else.
func Fold(name string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case 'A' <= r && r <= 'Z':
			return r - 'A' + 'a'
		case 'a' <= r && r <= 'z', '0' <= r && r <= '9':
			return r
		}
		return -1
	}, name)
}

// IsSecret reports whether a field of this name is a secret wherever it stands.
func (n *SecretNames) IsSecret(name string) bool {
	name = strings.TrimRight(Fold(name), "0123456789")
	if !n.hasEnding(name) && !slices.ContainsFunc(n.Forms, func(form string) bool { return n.hasForm(name, form) }) {
		return false
	}
	return !slices.ContainsFunc(n.Public, func(word string) bool { return strings.Contains(name, word) })
}

func (n *SecretNames) hasForm(name, form string) bool {
	stem, found := strings.CutSuffix(name, strings.TrimRight(form, "0123456789"))
	return found && n.hasEnding(stem)
}

func (n *SecretNames) hasEnding(name string) bool {
	if endsInAny(strings.TrimSuffix(name, "s"), n.Secret) {
		return true
	}
	kind, isToken := strings.CutSuffix(name, "token")
	return isToken && kind != "" && !endsInAny(kind, n.Spared) && !strings.HasPrefix(kind, "next")
}

// IsOwned reports whether a field of this name is a secret if its object is one.
func (n *SecretNames) IsOwned(name string) bool { return slices.Contains(n.Owned, Fold(name)) }

func endsInAny(name string, endings []string) bool {
	return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(name, ending) })
}
