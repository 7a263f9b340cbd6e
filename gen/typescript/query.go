package typescript

import (
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/gen/model"
	"github.com/tangram-gen/tangram-gen/ir"
)

// queryModule is the name of the generated module, and of the runtime's that it links against.
const queryModule = "query"

// queryTypes give TanStack's types to what the runtime makes. They name only the options that
// are set, so that one value suits useQuery, useSuspenseQuery, useQueries and a prefetch.
const queryTypes = `
export { type QueryError, type QueryPage, withScope } from RUNTIME;

type Failure<Action extends string> = query.QueryError<types.ERROR_OF<Action>>;

type Arguments<Params> = Partial<Params> extends Params ? [params?: Params] : [params: Params];

/** The options of a read. Spread them to add your own. */
export interface ReadOptions<Data, Thrown, Skip = never, Cached = Data, At = never> {
  queryKey: tanstack.DataTag<tanstack.QueryKey, Cached, Thrown>;
  queryFn: tanstack.QueryFunction<Data, tanstack.QueryKey, At> | Skip;
  retry: false;
  /** Not set. TanStack infers the error's type from it. */
  throwOnError?: (error: Thrown) => boolean;
}

/** The options of a read in pages. */
export interface PagedOptions<Page, Thrown, Skip = never>
  extends ReadOptions<Page, Thrown, Skip, tanstack.InfiniteData<Page, string | null>, string | null> {
  initialPageParam: string | null;
  getNextPageParam: (last: Page) => string | null;
}

/** The options of a mutation. Its callbacks are all left to you. */
export interface ChangeOptions<Params, Result, Thrown> {
  mutationKey: tanstack.MutationKey;
  mutationFn: tanstack.MutationFunction<Result, Params>;
  retry: false;
  /** Not set. TanStack infers the error's type from it. */
  throwOnError?: (error: Thrown) => boolean;
}

interface Read<Params, Data, Action extends string> {
  (client: Core, ...params: Arguments<Params>): ReadOptions<Data, Failure<Action>>;
  (client: Core, params: Params | tanstack.SkipToken): ReadOptions<Data, Failure<Action>, tanstack.SkipToken>;
}

interface Paged<Params, Page, Action extends string> {
  (client: Core, ...params: Arguments<Params>): PagedOptions<Page, Failure<Action>>;
  (client: Core, params: Params | tanstack.SkipToken): PagedOptions<Page, Failure<Action>, tanstack.SkipToken>;
}

type Change<Params, Result, Action extends string> = (client: Core) => ChangeOptions<Params, Result, Failure<Action>>;

export type { Change, Paged, Read };

/** Returns the start of the keys of the API's reads: all of them, a resource's, a method's, or those with some parameters. */
export function queryKey<Resource extends keyof Reads, Method extends keyof Reads[Resource] & string>(
  resource?: Resource,
  method?: Method,
  params?: Partial<Reads[Resource][Method]> & object,
): tanstack.QueryKey {
  return query.keyPrefix([API, resource, method], params);
}
`

// A queryWriter writes the module "query". Each export is apart, so that a bundle holds only those that it uses.
type queryWriter struct {
	*generator
	scope   *model.Scope
	touches map[*model.Method][]*model.Method
	owners  map[*model.Method]*model.Resource // of the reads
	reads   map[*model.Resource]int           // how many each has
	secret  map[*model.Decl]bool              // the types that hold a secret

	imports, index, exports source
	pagers                  []string
}

func (g *generator) emitQuery(s *source) {
	w := g.newQueryWriter()
	for _, r := range g.api.Resources {
		w.emitResource(r)
	}
	s.line(`import type * as tanstack from "@tanstack/react-query";`)
	s.line("import type { Core } from ", g.runtimeModule("generated"), ";")
	s.line("import * as query from ", g.runtimeModule(queryModule), ";")
	g.importParts(s, sortedSet(w.pagers))
	if len(w.pagers) > 0 {
		s.line(`import * as schemas from "./schemas.js";`)
	}
	s.line(w.imports.String(), `import type * as types from "./types.js";`)
	s.WriteString(strings.NewReplacer(
		"RUNTIME", g.runtimeModule(queryModule), "ERROR_OF", g.names.errorOf, "[API,", "["+quote(g.graph.Name)+",",
	).Replace(queryTypes))
	s.line("\n/** By resource and method, the parameters of each read. */")
	s.line("export interface Reads {\n", w.index.String(), "}")
	s.Write(w.exports.Bytes())
}

func (g *generator) newQueryWriter() *queryWriter {
	w := &queryWriter{
		generator: g, scope: model.NewScope(camel), touches: g.api.Touches(),
		owners: map[*model.Method]*model.Resource{}, reads: map[*model.Resource]int{},
	}
	for _, r := range g.api.Resources {
		for _, m := range r.Methods() {
			if _, changes := w.touches[m]; !changes && !m.OnlyStreams() {
				w.owners[m] = r
				w.reads[r]++
			}
		}
	}
	w.secret = model.Holders(g.api.Decls, heldTypes, func(d *model.Decl) bool {
		return slices.ContainsFunc(d.Schema.Properties, func(p ir.Property) bool { return p.Schema.Secret })
	})
	return w
}

// emitResource leaves out a method that only streams, since it may never have a result to cache.
func (w *queryWriter) emitResource(r *model.Resource) {
	field, before := w.names.fields[r], w.exports.Len()
	var reads []string
	for _, a := range r.Actions {
		for _, m := range a.Methods {
			if w.owners[m] != nil {
				w.emitRead(r, a, m)
				reads = append(reads, "    "+property(w.names.methods[m])+": "+w.paramsType(m)+";\n")
			} else if !m.OnlyStreams() {
				w.emitMutation(r, a, m)
			}
		}
	}
	if w.exports.Len() > before {
		w.imports.line("import * as $", field, ` from "./`, w.names.modules[r], `.js";`)
	}
	if len(reads) > 0 {
		w.index.line("  ", property(field), ": {\n", strings.Join(reads, ""), "  };")
	}
}

func (w *queryWriter) emitRead(r *model.Resource, a *model.Action, m *model.Method) {
	field, method := w.names.fields[r], w.names.methods[m]
	data := w.resultType(m)
	switch data {
	case "void":
		data = "null"
	case "ReadableStream<Uint8Array>":
		data = "Blob"
	}
	doc := comment{}.quote(m.Summary).say("Options for `useQuery` that call `" + field + "." + method + "`.")
	typed := "Read<" + w.paramsType(m) + ", " + data + ", " + quote(a.Ref()) + ">"
	w.export(r, m, "query", doc, typed, "queryOptionsOf", "$"+field+"."+method+w.secretParams(m))
	if m.All == nil {
		return
	}
	parts := w.pieces.bindings[m.Key].Parts
	pager := parts[slices.IndexFunc(parts, isPager)]
	w.pagers = append(w.pagers, pager)
	doc = comment{}.quote(m.Summary).say("Options for `useInfiniteQuery` that walk the pages of `" + field + "." + method + "`.")
	page := "query.QueryPage<" + w.typeOf(m.All.Item, use{qualifier: "types."}) + ", " + data + ">"
	typed = "Paged<" + w.paramsType(m) + ", " + page + ", " + quote(a.Ref()) + ">"
	walk := "[$" + field + ".$" + method + ", " + partName(pager) + ", schemas.$pageNames]"
	w.export(r, m, "infinite query", doc, typed, "infiniteOptionsOf", walk+w.secretParams(m))
}

func (w *queryWriter) emitMutation(r *model.Resource, a *model.Action, m *model.Method) {
	field, method := w.names.fields[r], w.names.methods[m]
	params := w.paramsType(m)
	if len(requiredParams(m)) == 0 {
		params += " | void" // so that mutate() needs no argument
	}
	doc := comment{}.quote(m.Summary).say("Options for `useMutation` that call `"+field+"."+method+"`.",
		a.EffectNote("`Action."+w.names.actions[a]+"`"))
	typed := "Change<" + params + ", " + w.resultType(m) + ", " + quote(a.Ref()) + ">"
	w.export(r, m, "mutation", doc, typed, "mutationOptionsOf", "$"+field+"."+method+", "+quote(w.touched(m)))
}

// shareWithQuery exports the piece of a paged method, through whose pages an infinite query steps.
func (g *generator) shareWithQuery(s *source, m *model.Method) {
	if m.All != nil && slices.Contains(g.With, queryModule) {
		s.line("export { $", g.names.methods[m], " };")
	}
}

// export declares the function of one kind of options, which the runtime's maker makes from arguments.
func (w *queryWriter) export(r *model.Resource, m *model.Method, kind string, doc comment, typed, maker, arguments string) {
	field, method := w.names.fields[r], w.names.methods[m]
	name := w.scope.Settle([]model.Name{{Prefix: field, Parts: []string{method, kind}, Kind: "options"}})[0]
	key := array([]string{w.graph.Name, field, method}, quote)
	w.exports.line()
	w.exports.comment("", doc.deprecated(m.Binding.Deprecated))
	w.exports.line("export const ", name, ": ", typed, " =")
	w.exports.line("  /* @__PURE__ */ query.", maker, "(", key, ", ", arguments, ");")
}

func (w *queryWriter) paramsType(m *model.Method) string {
	if len(m.Params) == 0 {
		return "Record<string, never>"
	}
	return "types." + w.names.params[m]
}

// secretParams returns the argument that lists the parameters which may be credentials, or "".
func (w *queryWriter) secretParams(m *model.Method) string {
	var names []string
	for _, f := range m.Params {
		if in := f.Input; in != nil && (in.Schema.Secret || in.In == ir.InCookie || w.secret[f.Type.Innermost().Decl]) {
			names = append(names, f.Wire)
		}
	}
	if len(names) == 0 {
		return ""
	}
	return ", " + array(names, quote)
}

// touched lists the reads that a mutation invalidates. A resource's name stands for all of its reads.
func (w *queryWriter) touched(m *model.Method) string {
	counts := map[*model.Resource]int{}
	for _, read := range w.touches[m] {
		counts[w.owners[read]]++
	}
	var names []string
	for _, read := range w.touches[m] {
		switch r := w.owners[read]; {
		case r == nil: // a stream
		case counts[r] == w.reads[r]:
			names = append(names, w.names.fields[r])
		default:
			names = append(names, w.names.fields[r]+"."+w.names.methods[read])
		}
	}
	return strings.Join(slices.Compact(names), " ")
}
