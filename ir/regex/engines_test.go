package regex

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
)

// A trial is a pattern and texts to look for it in. Each engine answers with a
// 0 or 1 for each text.
type trial struct {
	Source, Flags, Portable string
	Texts                   []string
}

const (
	nodeScript = `
const trials = JSON.parse(require("fs").readFileSync(0, "utf8"));
console.log(JSON.stringify(trials.map((t) => {
  const test = process.argv[1] ? (text) => require(process.argv[1]).matches(t.Portable, text) : (text) => new RegExp(t.Source, t.Flags).test(text);
  return t.Texts.map((text) => +test(text)).join("");
})));`
	pythonScript = `
import json, sys
sys.path.insert(0, "../../runtime/python")
from tangram_runtime.keyword.pattern import matches
print(json.dumps(["".join("01"[matches(t["Portable"], text)] for text in t["Texts"]) for t in json.load(sys.stdin.buffer)]))`
)

// runtimeVerdicts asks the matchers of the TypeScript and Python runtimes.
func runtimeVerdicts(t *testing.T, trials []trial) (node, python []string) {
	t.Helper()
	bundle := filepath.Join(t.TempDir(), "pattern.cjs")
	testenv.Run(t, ".", nil, testenv.Tool(t, "esbuild"), "../../runtime/typescript/src/core/schema-pattern.ts", "--bundle", "--format=cjs", "--outfile="+bundle)
	return ask(t, trials, "node", "-e", nodeScript, bundle), ask(t, trials, "python3", "-B", "-W", "error", "-c", pythonScript)
}

func ask(t *testing.T, trials []trial, program string, args ...string) (verdicts []string) {
	t.Helper()
	input, err := json.Marshal(trials)
	if err != nil {
		t.Fatal(err)
	}
	var stderr bytes.Buffer
	cmd := exec.Command(testenv.Tool(t, program), args...)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), &stderr
	out, err := cmd.Output()
	if err != nil || json.Unmarshal(out, &verdicts) != nil || len(verdicts) != len(trials) {
		t.Fatalf("%s: %v\n%s", program, err, &stderr)
	}
	return verdicts
}

// compare holds each engine's reading of the translation to node's of the source.
func compare(t *testing.T, trials []trial) {
	t.Helper()
	want := ask(t, trials, "node", "-e", nodeScript)
	node, python := runtimeVerdicts(t, trials)
	for i, trial := range trials {
		re := regexp.MustCompile(trial.Portable)
		for j, text := range trial.Texts {
			if re.MatchString(text) != (want[i][j] == '1') || node[i][j] != want[i][j] || python[i][j] != want[i][j] {
				t.Errorf("/%s/%s as %#.200q on %+q: ECMA-262 %c, Go %t, node %c, Python %c",
					trial.Source, trial.Flags, trial.Portable, text, want[i][j], re.MatchString(text), node[i][j], python[i][j])
				break
			}
		}
	}
	if all := strings.Join(want, ""); min(strings.Count(all, "0"), strings.Count(all, "1")) < len(all)/10 {
		t.Error("nearly every verdict is the same, so the trials show little")
	}
}

type dice struct{ *rand.Rand }

func (d dice) pick(options []string) string { return options[d.IntN(len(options))] }

func (d dice) pattern(atoms []string, depth int) string {
	var b strings.Builder
	for range 1 + d.IntN(3) {
		switch roll := d.IntN(12); {
		case roll == 0:
			b.WriteString(d.pick([]string{"^", "$", `\b`, "|"}))
			continue
		case roll < 3 && depth > 0:
			b.WriteString(d.pick([]string{"(", "(?:"}) + d.pattern(atoms, depth-1) + "|" + d.pattern(atoms, depth-1) + ")")
		default:
			b.WriteString(d.pick(atoms))
		}
		b.WriteString(d.pick([]string{"", "", "", "*", "+", "?", "*?", "{2}", "{0,2}", "{1,}?"}))
	}
	return b.String()
}

func TestEnginesAgree(t *testing.T) {
	common := strings.Fields(`a b K 1 é - \. \$ \\ . \d \D \w \W \s \S \n \cJ \x41 \u00e9 [^] [a-c] [^a\s] [$^\]] [\W\d] [&&|~-] [\b]`)
	chars := strings.Split("aabAkK1_-.$\\]{&é É\n\r\t\b\x01\u00a0\u0085\u2028\ufeff٣Ω", "")
	unicodeAtoms := strings.Fields(`😀 \u{1F600} \uD83D\uDE00 [😀-😎] \p{L} \P{Letter} \p{Nd} [\p{Lu}\p{P}] [^\p{Z}\p{C}] \p{sc=Greek} \p{Alpha} \p{ID_Continue}`)
	dialects := []struct {
		flags        string
		atoms, chars []string
	}{
		{"u", unicodeAtoms, []string{"😀", "😁", "𝒜"}},
		{"isu", unicodeAtoms, []string{"😀", "ω"}},
		{"", strings.Fields(`\_ \- \& { } x{a [\w-.] [a-\d] \101 \01 [\1]`), nil},
	}
	d := dice{rand.New(rand.NewPCG(1, 2))}
	var trials []trial
	for len(trials) < 900 {
		dialect := dialects[len(trials)%len(dialects)]
		trial := trial{Source: d.pattern(slices.Concat(common, dialect.atoms), 2), Flags: dialect.flags}
		if d.IntN(2) == 0 {
			trial.Source = "^(?:" + trial.Source + ")$"
		}
		var err error
		trial.Portable, err = Translate("(?" + trial.Flags + ":" + trial.Source + ")")
		if err != nil {
			t.Fatalf("%#q: %v", trial.Source, err)
		}
		alphabet := slices.Concat(chars, dialect.chars)
		for i := range 40 {
			var text strings.Builder
			for range min(i, 1+i%4) {
				text.WriteString(d.pick(alphabet))
			}
			trial.Texts = append(trial.Texts, text.String())
		}
		trials = append(trials, trial)
	}
	compare(t, trials)
}

// A backtracking engine would need years for these, and the test would time out.
func TestAmbiguousPatternsAreCheckedOnLongTexts(t *testing.T) {
	long := strings.Repeat("a", 200_000)
	var trials []trial
	for _, source := range []string{`(a*)(a*)(a*)(a*)b`, `^(a+)+b$`, `^(\w+\s?)*b$`, `[a-z]+b`, `(a|aa){1,50}b`, `a.{0,200}b`} {
		portable, err := Translate(source)
		if err != nil {
			t.Fatal(err)
		}
		trials = append(trials, trial{Portable: portable, Texts: []string{long, long + "b"}})
	}
	node, python := runtimeVerdicts(t, trials)
	for i, trial := range trials {
		if node[i] != "01" || python[i] != "01" {
			t.Errorf("%#q: node %s, Python %s; want 01", trial.Portable, node[i], python[i])
		}
	}
}
