package typescript

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tangram-gen/tangram-gen/gen/model"
)

// Words that a name may not be, separated by spaces.
const (
	// takenModules are our own, and the names that Windows keeps for devices.
	takenModules = "actions client core index node schemas table tangram testing types aux con nul prn " +
		"com1 com2 com3 com4 com5 com6 com7 com8 com9 lpt1 lpt2 lpt3 lpt4 lpt5 lpt6 lpt7 lpt8 lpt9"
	// notLocals can be exported, but not declared in a resource's module.
	notLocals = " arguments await break case catch class const continue debugger default delete do else enum eval " +
		"export exports extends false finally for function globalThis if implements import in instanceof interface " +
		"let new null package private protected public require return static super switch this throw true try " +
		"typeof undefined var void while with yield schemas tangram types "
)

// identifiers holds the names that one module declares and another uses.
type identifiers struct {
	types     map[*model.Decl]string
	inputs    map[*model.Decl]string // of the types that differ in requests
	params    map[*model.Method]string
	methods   map[*model.Method]string
	iterators map[*model.Iterator]string
	waiters   map[*model.Method]string
	webhooks  string // the type that maps each to its payload
	actions   map[*model.Action]string
	fields    map[*model.Resource]string // of Client
	modules   map[*model.Resource]string

	errorBodies, errorOf string // the types of failures
}

// settle names everything. No resource gets the name of one of the optional modules.
func settle(api *model.API, optional ...string) *identifiers {
	ids := &identifiers{methods: map[*model.Method]string{}, iterators: map[*model.Iterator]string{}, waiters: map[*model.Method]string{}}
	var actions []*model.Action
	var withParams []*model.Method
	for _, r := range api.Resources {
		actions = append(actions, r.Actions...)
		methods := r.Methods()
		ids.settleMethods(methods)
		withParams = append(withParams, slices.DeleteFunc(methods, func(m *model.Method) bool { return len(m.Params) == 0 })...)
	}
	resourceName := func(r *model.Resource) model.Name { return r.Name }
	ids.fields = model.SettleMap(model.NewClientScope(), api.Resources, resourceName)
	ids.modules = model.SettleMap(model.NewScope(kebab, append(strings.Fields(takenModules), optional...)...), api.Resources, resourceName)
	ids.actions = model.SettleMap(model.NewScope(pascal), actions, func(a *model.Action) model.Name { return a.Constant })

	types := model.NewScope(pascal)
	declName := func(d *model.Decl) model.Name { return d.Name }
	declared, anonymous := byRank(api.Decls)
	ids.types = model.SettleMap(types, declared, declName)
	ids.params = model.SettleMap(types, withParams, func(m *model.Method) model.Name { return m.ParamsName })
	maps.Copy(ids.types, model.SettleMap(types, anonymous, declName))
	ids.inputs = model.SettleMap(types, withInputTwins(api.Decls), func(d *model.Decl) model.Name {
		return model.Name{Prefix: ids.types[d], Parts: []string{"input"}, Kind: "type", ID: d.ID, Instead: []string{"sent"}}
	})
	ids.settleWebhooks(types, api)
	ids.settleErrors(types)
	return ids
}

func (ids *identifiers) settleMethods(methods []*model.Method) {
	for name, m := range model.SettleClientMethods(methods) {
		switch {
		case m.Waits:
			ids.waiters[m.Method] = name
		case m.Iterator == nil:
			ids.methods[m.Method] = name
		case m.Iterator == m.Stream && m.OnlyStreams():
			ids.methods[m.Method], ids.iterators[m.Iterator] = name, name
		default:
			ids.iterators[m.Iterator] = name
		}
	}
}

// settleWebhooks comes after all other types, so that webhooks rename nothing.
func (ids *identifiers) settleWebhooks(types *model.Scope, api *model.API) {
	if len(api.Webhooks) == 0 {
		return
	}
	ids.webhooks = types.Settle([]model.Name{{Parts: []string{"webhooks"}, Kind: "payloads"}})[0]
	for _, group := range api.WebhookGroups {
		decls := slices.DeleteFunc(slices.Clone(group.Decls), isInlined)
		maps.Copy(ids.types, model.SettleMap(types, decls, func(d *model.Decl) model.Name { return d.Name }))
	}
}

// byRank parts the types that beat a name of ours from those that yield to it.
func byRank(decls []*model.Decl) (declared, anonymous []*model.Decl) {
	for _, d := range decls {
		switch {
		case isInlined(d):
		case d.Name.Rank == model.Declared:
			declared = append(declared, d)
		default:
			anonymous = append(anonymous, d)
		}
	}
	return declared, anonymous
}

var pascal, camel model.Casing = model.Pascal, model.Camel

// kebab names a file in short ASCII, which every file system keeps as it is.
// The last word is never dropped, since that is the one that settles a clash.
func kebab(_ string, words []string) string {
	const longest = 60
	spell := func(text string) string {
		var out []byte
		for _, r := range text {
			if r < utf8.RuneSelf {
				out = append(out, byte(r))
			} else {
				out = fmt.Appendf(out, "u%x", r)
			}
		}
		return strings.TrimRight(string(out[:min(len(out), longest)]), "-")
	}
	last := len(words) - 1
	return strings.TrimPrefix(spell(strings.Join(words[:last], "-"))+"-"+spell(words[last]), "-")
}

// local returns the name under which a module declares the function that it exports as name.
func local(name string) string {
	if strings.Contains(notLocals, " "+name+" ") {
		return name + "_"
	}
	return name
}

// property returns a key as an interface declares it.
func property(key string) string {
	for i := range len(key) {
		if c := key[i]; !isWordByte(c) && c != '$' || i == 0 && '0' <= c && c <= '9' {
			return quote(key)
		}
	}
	if key == "" || key == "new" { // new(...) would declare a constructor
		return quote(key)
	}
	return key
}
