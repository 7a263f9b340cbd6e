package python

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/unicode/rangetable"

	"github.com/tangram-gen/tangram-gen/gen/model"
	"github.com/tangram-gen/tangram-gen/ir/words"
)

// identifiers holds the names that one file declares and another uses. A type
// has one name, whether it is in models, in params or in both.
type identifiers struct {
	types     map[*model.Decl]string
	params    map[*model.Method]string
	resources map[*model.Resource]resourceNames
	actions   map[*model.Action]string
	classes   map[string]bool // the values of types and params
}

type resourceNames struct{ attribute, class, module string }

func settle(api *model.API) identifiers {
	ids := identifiers{
		map[*model.Decl]string{}, map[*model.Method]string{}, map[*model.Resource]resourceNames{},
		map[*model.Action]string{}, map[string]bool{},
	}
	var actions []*model.Action
	var methods []*model.Method
	for _, r := range api.Resources {
		actions = append(actions, r.Actions...)
		methods = append(methods, slices.DeleteFunc(r.Methods(), func(m *model.Method) bool { return len(m.Params) == 0 })...)
	}
	classes := model.NewScope(pascal, "UnknownVariant")
	ids.settleClasses(classes, api.Decls, methods)
	ids.settleClasses(classes, api.WebhookDecls, nil) // last, so that webhooks rename nothing
	ids.settleResources(api.Resources)
	constants := model.SettleEach(model.NewScope(constant), actions, func(a *model.Action) model.Name { return a.Constant })
	for i, a := range actions {
		ids.actions[a] = constants[i]
	}
	return ids
}

func (ids identifiers) settleClasses(scope *model.Scope, decls []*model.Decl, methods []*model.Method) {
	decls = slices.DeleteFunc(slices.Clone(decls), isInlined)
	names := make([]model.Name, 0, len(decls)+len(methods))
	for _, d := range decls {
		names = append(names, d.Name)
	}
	for _, m := range methods {
		names = append(names, m.ParamsName)
	}
	for i, class := range scope.Settle(names) {
		if ids.classes[class] = true; i < len(decls) {
			ids.types[decls[i]] = class
		} else {
			ids.params[methods[i-len(decls)]] = class
		}
	}
}

func (ids identifiers) settleResources(resources []*model.Resource) {
	name := func(r *model.Resource) model.Name { return r.Name }
	attributes := model.SettleEach(model.NewScope(snakeAvoiding(isClientAttribute)), resources, name)
	modules := model.SettleEach(model.NewScope(moduleName), resources, name)
	// "Async" goes before each class, so it must not be what tells two apart.
	classes := model.SettleEach(model.NewScope(func(_ string, w []string) string {
		class := pascal("", append(slices.Clip(w), "resource"))
		if strings.HasPrefix(class, "Async") {
			return "X" + class
		}
		return class
	}), resources, name)
	for i, r := range resources {
		ids.resources[r] = resourceNames{attributes[i], classes[i], modules[i]}
	}
}

func pascal(_ string, w []string) string {
	name := legal(words.Pascal(w))
	if first, _ := utf8.DecodeRuneInString(name); !unicode.IsUpper(first) {
		return "X" + name
	}
	if isKeyword(name) {
		return name + "_"
	}
	return name
}

func snake(w []string) string {
	name := legal(strings.Join(w, "_"))
	if first, _ := utf8.DecodeRuneInString(name); !unicode.IsLetter(first) {
		return "x" + name
	}
	return name
}

func constant(_ string, w []string) string { return legal(strings.ToUpper(snake(w))) }

// snakeAvoiding is the casing of members. As PEP 8 advises, one that is taken gets an underscore after it.
func snakeAvoiding(taken func(string) bool) model.Casing {
	return func(_ string, w []string) string {
		name := snake(w)
		if isKeyword(name) || taken(name) {
			return name + "_"
		}
		return name
	}
}

// legal returns an identifier as Python reads it, with what 3.10 would refuse spelled out.
func legal(name string) string {
	if isASCII(name) {
		return name
	}
	known := rangetable.Assigned("13.0.0")
	var kept strings.Builder
	for _, r := range norm.NFKC.String(name) {
		if r == '_' || unicode.In(r, unicode.Letter, unicode.Digit) && unicode.Is(known, r) && !unicode.Is(unicode.Pattern_Syntax, r) {
			kept.WriteRune(r)
		} else {
			kept.WriteString("u" + strconv.FormatInt(int64(r), 16))
		}
	}
	return kept.String()
}

func isASCII(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r >= utf8.RuneSelf })
}

// isPlainName reports whether a key can be written as it is in the body of a class.
func isPlainName(key string) bool {
	first, _ := utf8.DecodeRuneInString(key)
	return key != "" && !unicode.IsDigit(first) && !strings.HasPrefix(key, "__") && !isKeyword(key) && legal(key) == key &&
		!strings.ContainsFunc(key, func(r rune) bool { return r < utf8.RuneSelf && r != '_' && !isAlphanumeric(r) })
}

func isAlphanumeric(r rune) bool { return 'a' <= r|0x20 && r|0x20 <= 'z' || '0' <= r && r <= '9' }

// moduleName is short lower-case ASCII. Its underscore makes the module private,
// and keeps it from being a keyword or a Windows device.
func moduleName(_ string, w []string) string {
	const longest = 60
	stem := asciiStem(strings.Join(w, "_"))
	if len(stem) > longest { // the end stays, since that is where a clash is settled
		stem = stem[:longest-12] + stem[len(stem)-12:]
	}
	if stem == "" {
		stem = "other"
	}
	return "_" + stem
}

func asciiStem(name string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !isAlphanumeric(r) }), "_")
}

// packageName returns a name that a program can import.
func packageName(name string) string {
	switch pkg := asciiStem(name); {
	case pkg == "":
		return "api"
	case pkg[0] <= '9':
		return "api_" + pkg
	case isKeyword(pkg) || isTakenModule(pkg):
		return pkg + "_api"
	default:
		return pkg
	}
}
