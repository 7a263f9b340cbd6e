package script_test

import (
	"context"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/agent/script"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

func TestAScriptCallsAndReturns(t *testing.T) {
	t.Parallel()
	l := newLibrary(t, everything)
	for text, want := range map[string]string{
		`// nothing`: `null`,
		`return [(await api.call("Books.Get", {book: 1})).id + 1, (await api.books.get({book: 2})).title]`:          `[2,"Emma"]`,
		`return [(await api.all("Books.List")).length, (await api.all("Books.List", {}, {maxItems: 3})).length]`:    `[6,3]`,
		`let sum = 0; for await (const book of api.books.listAll()) sum += book.id; return sum`:                     `21`,
		`return (await Promise.all(Array.from({length: 40}, (_, book) => api.books.get({book})))).at(-1).id`:        `39`,
		`return [new Set([1]), new Map([["a", undefined], ["b", new Date(0)]]), "\u0000é😀", [undefined, NaN]]`:      `[[1],{"b":"1970-01-01T00:00:00.000Z"},"\u0000é😀",[null,null]]`,
		`const g = {throw(x) { return x }}; return [g.throw(1), "12345678901234567890", /9007199254740993/.source]`: `[1,"12345678901234567890","9007199254740993"]`,
	} {
		l.returns(code(text), want)
	}
	outcome := l.returns(code(`const o = {n: 1n}; o.self = o; console.log("a", 1, o, new TypeError("b"))`), `null`)
	if want := `a 1 {"n":1,"self":"<$.self contains itself>"} TypeError: b`; len(outcome.Logs) != 1 || outcome.Logs[0] != want {
		t.Errorf("logs: %q", outcome.Logs)
	}
}

func TestIntegersKeepEveryDigit(t *testing.T) {
	t.Parallel()
	l := newLibrary(t, everything)
	l.returns(code(`
		const {id} = await api.books.get({book: 9007199254740993})
		const made = await api.books.create({id: id + 2n, note: [-18446744073709551617, 0.1234567890123456, 1e300]})
		return [id === 9007199254740993, made, JSON.stringify(id), JSON.parse("9007199254740997"), 9007199254740991 - 1]`),
		`[true,{"id":9007199254740995,"note":[-18446744073709551617,0.1234567890123456,1e+300]},"9007199254740993",9007199254740997,9007199254740990]`)
	l.fails(code(`await api.books.create({id: 2 ** 53 + 1})`), "$.id is beyond 2^53")
	l.fails(code(`await api.books.create({note: 0 / 0})`), "$.note is NaN")
	if want := `{"id":9007199254740995,"note":[-18446744073709551617,0.1234567890123456,1e+300]}`; l.written() != want {
		t.Errorf("sent %s", l.written())
	}
}

func TestAFailedCallThrowsItsCode(t *testing.T) {
	t.Parallel()
	l := newLibrary(t, ir.Policy{Allow: []string{"Books.Create"}, Scopes: []ir.Scope{{Hide: []string{"title"}}}})
	outcome := l.returns(code(`
		const calls = [api.books.get({book: 404}), api.books.get({}), api.books.update({book: 1}), api.books.create({}),
			api.call("Nope"), api.books.nope(), api.all("Books.Create"), api.books.get({book: 1}, {headers: {}})]
		const errors = (await Promise.allSettled(calls)).map((r) => r.reason)
		return [errors[0] instanceof Error, errors[0].status, errors.map((e) => e.code).join(" "), (await api.books.get({book: 1})).title]`),
		`[true,404,"upstream_failed invalid_input policy_denied confirmation_required unknown_binding unknown_binding invalid_arguments invalid_arguments","[hidden]"]`)
	if len(outcome.Mutations) > 0 || l.written() != "" {
		t.Errorf("listed %v, and sent %s", outcome.Mutations, l.written())
	}
	confirm := func(context.Context, tangram.Call) (bool, error) { return true, nil }
	l.returns(script.Script{Code: `return api.books.create({id: 1})`, Confirm: confirm}, `{"id":1}`)
}

func TestAnUncaughtErrorHasItsLine(t *testing.T) {
	t.Parallel()
	l := newLibrary(t, everything)
	for text, want := range map[string]string{
		"await 1\nnull.x":                                   "line 2: TypeError",
		"\n\nlet a = ;":                                     "line 3: SyntaxError",
		"if (true) {\n":                                     "line 1: SyntaxError: the script ends too soon",
		"\nthrow 'no'":                                      "line 2: uncaught no",
		"\n\nJSON.parse('{')":                               "line 3: SyntaxError",
		"\nawait api.books.get({book: 404})":                "line 2: uncaught upstream_failed: Books.Get",
		"\napi.books.get({book: 404}); return 1":            "line 2: uncaught upstream_failed",
		"[1].forEach(async () => {\nawait 1\nnull.x })":     "line 3: TypeError",
		"\nawait api.book.get()":                            "line 2: uncaught unknown_binding: There is no method api.book.get; did you mean books?",
		"for await (const book of api.books.list()) return": "line 1: Error: for await takes api.all",
		"return [api.books.get({book: 1})]":                 "$.0 is a promise; await it",
		"await new Promise(() => {})":                       "never settles",
	} {
		l.fails(code(text), want)
	}
}

func TestAllIsNeverCutInSilence(t *testing.T) {
	t.Parallel()
	l := newLibrary(t, everything)
	const count = `return (await api.all("Books.List")).length`
	l.returns(script.Script{Code: count, Limits: script.Limits{Items: 6}}, `6`)
	l.fails(script.Script{Code: count, Limits: script.Limits{Items: 5}}, "more than the 5 items")
	l.brokenPage = "4"
	l.fails(code(count), "uncaught upstream_failed")
}

func TestTheMutationsThatLeftAreListed(t *testing.T) {
	t.Parallel()
	l := newLibrary(t, everything)
	outcome := l.fails(code(`
		await api.books.update({book: 500, title: "a"}).catch(() => {})
		await Promise.all([1, 2, 404, 3].map((book) => api.books.update({title: "b".repeat(book == 2 ? 300 : 1), book})))`), "line 3")
	checkJSON(t, outcome.Mutations, `[{"action":"Books.Update","input":{"book":500,"title":"a"},"outcome":"unknown"},`+
		`{"action":"Books.Update","input":{"title":"b","book":1},"outcome":"done","status":200},`+
		`{"action":"Books.Update","input":{"book":2},"outcome":"done","status":200},`+
		`{"action":"Books.Update","input":{"title":"b","book":404},"outcome":"failed","status":404}]`)
	if !strings.HasSuffix(l.written(), `404{"title":"b"}`) {
		t.Errorf("a mutation left after the script had failed: %s", l.written())
	}
	outcome.Shorten(260)
	checkJSON(t, outcome.Mutations[1], `{"action":"Books.Update","outcome":"done","count":2}`)
}

func TestACancelledMutationIsUnknown(t *testing.T) {
	t.Parallel()
	l := newLibrary(t, everything)
	ctx, cancel := context.WithCancel(t.Context())
	go func() { <-l.stalled; cancel() }()
	outcome, err := l.engine.Run(ctx, script.Script{Backend: l.backend, Code: `api.books.update({book: 504, id: 1}); api.books.update({book: 1, id: 1})`})
	checkJSON(t, err, `{"code":"script_failed","message":"the script was cancelled"}`)
	checkJSON(t, outcome.Mutations, `[{"action":"Books.Update","input":{"book":504,"id":1},"outcome":"unknown"}]`)
}

func TestSeveralAPIs(t *testing.T) {
	t.Parallel()
	l := newLibrary(t, everything, "city-hall")
	l.returns(code(`return (await Promise.all([api.cityHall.books.get({book: 1}), api.call("library:Books.Get", {book: 1}),
		api.books.get({book: 1}).catch((e) => ({note: e.code}))])).map((book) => book.note)`), `["city-hall","library","ambiguous_action"]`)
	catalog, _ := l.backend.Catalog(t.Context())
	target, _ := catalog.Lookup("city-hall:Books.List")
	if call, all := script.Methods(catalog, target); call != "api.cityHall.books.list" || all != call+"All" {
		t.Errorf("got %s and %s", call, all)
	}
}
