package script_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/internal/agent/script"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// planning returns a script in plan mode, whose steps are added to a list.
func planning(text string, steps *[]string) script.Script {
	return script.Script{Code: text, Record: func(_ context.Context, call agent.Call, holes []script.Hole) (int, error) {
		*steps = append(*steps, fmt.Sprintf("%s %s", call.Input, ir.Marshal(holes)))
		return len(*steps), nil
	}}
}

func TestAPlanPassesResultsOn(t *testing.T) {
	t.Parallel()
	l := newLibrary(t, everything)
	var steps []string
	outcome := l.returns(planning(strings.ReplaceAll(`
		const made = await api.books.create({title: "<step 1: id>"})
		const {id, note: {0: first}} = made
		await api.books.update({book: id, note: ['a${'#${id}'}${1}', first]})
		return [id, (await api.books.get({book: 7})).id]`, "'", "`"), &steps), `["<step 1: id>",7]`)
	want := `{"title":"<step 1: id>"} []
{"book":null,"note":[null,null]} [{"at":["book"],"value":{"step":1,"path":["id"]},"text":null},` +
		`{"at":["note","0"],"value":null,"text":[{"text":"a","value":null},{"text":"#","value":null},{"text":"","value":{"step":1,"path":["id"]}},{"text":"1","value":null}]},` +
		`{"at":["note","1"],"value":{"step":1,"path":["note","0"]},"text":null}]`
	if got := strings.Join(steps, "\n"); got != want || l.written() != "" || !strings.Contains(outcome.Note, "without the change") {
		t.Errorf("sent %q, noted %q and recorded\n%s", l.written(), outcome.Note, got)
	}
}

func TestAPlanJoinsResultsToStrings(t *testing.T) {
	t.Parallel()
	l := newLibrary(t, everything)
	l.returns(planning(`
		const made = await api.books.create({})
		let body = 1 + 2 + " is " + made?.id
		body += "," + 4
		body += made.title
		return [body, made.id + "" + 1]`, new([]string)), `["3 is <step 1: id>,4<step 1: title>","<step 1: id>1"]`)
}

func TestAPlanCannotDependOnWhatIsNotKnown(t *testing.T) {
	t.Parallel()
	l := newLibrary(t, everything)
	for want, uses := range map[string][]string{
		"branch on <step 1: id>": {
			`if (id) {}`, `while (id) break`, `do {} while (id)`, `for (; id; ) break`, `id ? 1 : 2`, `!id`, `id && 1`, `id || 1`, `id ?? 1`, `if (1, id) {}`,
			`id === 1`, `1 !== id`, `id == null`, `typeof id`, `switch (id) {}`, `switch (1) { case id: }`, `let x = id; x ||= 1`, `[id][0] ??= 1`,
			`leaked = id; typeof leaked`, `class A { [id ? "a" : "b"]() {} }`, `(({x = !id}) => x)({})`, `"x" in id`, `id instanceof Array`,
			`Boolean(id)`, `(true).constructor(id)`, `[id].filter(Boolean)`, `[1].some(() => id)`, `[1].values().find(() => id)`, `[1].includes(id)`, `[id].indexOf(1)`,
			`[id].flat()`, `new Set([id])`, `new Map().get(id)`, `Object.is(1, id)`, `Array.isArray(id)`, `Number.isInteger(id)`,
			`id?.x`, `id?.[0]`,
		},
		"branch on #<step 1: id>":   {"`#${id}` === '#1'", `"#" + id === "#1"`},
		"choose a default":          {`const {x = 1} = id`, `(({a: {b: c = 1}}) => c)({a: id})`},
		"compute with <step 1: id>": {`id + 1`, `id + id`, `let n = 1; n += id`, `[""][0] += id`, `id > 1`, `String(id)`, `({})[id]`, `[id].join()`, `JSON.stringify({id})`, `id.length`, "String.raw`${id}`"},
		"call <step 1: id.trim>":    {`id.trim()`},
		"loop over":                 {`for (const x of id);`},
		"list the fields of":        {`({...id})`},
		"code from a string":        {`eval("id ? 1 : 2")`, `(() => {}).constructor("x", "return !x")(id)`},
		"Books.Get reads now":       {`await api.books.get({book: id})`},
		"cannot have &&=":           {`let x = id; x &&= 1`},
	} {
		for _, use := range uses {
			text := "const {id} = await api.books.create({})\n// a comment\ntry { " + use + " } catch {}\nreturn 1"
			if _, err := l.run(planning(text, new([]string))); err == nil || err.Code != script.CodeFailed || err.Line != 3 || !strings.Contains(err.Message, want) {
				t.Errorf("%s: got %v, want line 3 and %q", use, err, want)
			}
		}
	}
}

func TestARefusedStepEndsThePlan(t *testing.T) {
	t.Parallel()
	_, err := newLibrary(t, everything).run(script.Script{
		Code: "\nawait api.books.create({}).catch(() => {})",
		Record: func(context.Context, agent.Call, []script.Hole) (int, error) {
			return 0, agent.Errorf(tangram.CodePolicyDenied, "no")
		},
	})
	checkJSON(t, err, `{"code":"policy_denied","message":"line 2: no","line":2}`)
}

// The checks are added by parsing a script and printing it again, which must change nothing else.
func TestAScriptMeansTheSameInAPlan(t *testing.T) {
	t.Parallel()
	l := newLibrary(t, everything)
	text := strings.ReplaceAll(`"use strict"
		/*! kept */ const out = [], a = 6, b = 3, g = 2 /* ' */
		const line = (error) => out.push(/<eval>:(\d+)/.exec(error.stack)[1])
		out.push(a / b / g, /['"/]\/+/g.test("'/"), - -a, a - -b, 1..toString(), (a + b) * g, (-a) ** g, typeof nothing, typeof (a))
		out.push({"1.0": 1, "a": a, b: b, 'c-d'() {}, get e() { return 1 }, [a]: 0, ...{z: null}}, [, a, , ].length)
		out.push(´x${a}\n
		  ${´${b ? "}" : ""}´}´, String.raw´\n${a}´, ´${[1, 2]}${null}´)
		const double = (x
		) =>
			x * 2
		const pair = async x => ({x})
		let n = 0, m
		n
		++n
		m ??= n++
		;[m] = [m || 5]
		class A extends Array { static #k = 1; static { A.k = A.#k } "1.0" = 2; static has(o) { return #k in o } }
		outer: for (const i of [1, 2]) for (;;) { if (i == 1) continue outer; else break outer }
		function* count() { yield
			yield* [1] }
		async function* later() { yield 1 }
		for await (const x of later()) out.push(x)
		switch (n) { case 2: out.push("two"); default: out.push("on") }
		do n--; while (n > 0) out.push(n)
		function early() { return
			1 }
		try { throw (
			new Error()) } catch (error) { line(error) }
		out.push(double(m), await pair(1), A.k, new A()["1.0"], A.has(A), [...count()], early(), out.x?.y?.[0] ?? 9007199254740993)
		out.push([0, 1].filter(Boolean), true instanceof Boolean, double instanceof Function, [[1]].flat(), new Set([1]).has(1))
		let sum = a + +b + "" + a + a, box = {s: 1, f() { return this.s }}
		sum += sum +
			{valueOf: () => 1, toString: () => 2} + (n++ + ++n) + await 1
		box.s += 1n + 2n + ""
		const {p = 1, q: {r = p + 1} = {}, ...rest} = {z: 0}
		out.push(sum, box?.f(), box.no?.x.y?.z, box?.["f"](), delete box?.s, p, r, rest, (({x = 1}) => x + x)({}), (x => x + 1)(1))
		line(new Error())
		return (
			out
		)`, "´", "`")
	plain, err := l.run(code(text))
	if err != nil {
		t.Fatal(err)
	}
	l.returns(planning(text, new([]string)), string(plain.Result))
}
