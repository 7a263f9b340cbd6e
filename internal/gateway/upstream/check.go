package upstream

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
)

// The states of a connection.
const (
	Ready          = "ready"
	Blocked        = "blocked"
	MissingSecret  = "missing_secret"
	MissingSetting = "missing_setting"
	MissingScope   = "missing_scope"
	ProbeFailed    = "probe_failed"
)

// A Problem is something that would make calls fail.
type Problem struct {
	State   string `json:"state"`
	Message string `json:"message"`
	Remedy  string `json:"remedy"`
}

// A Report says whether a connection works.
type Report struct {
	Name     string    `json:"name"`
	State    string    `json:"state"`           // that of its first problem
	Probe    string    `json:"probe,omitempty"` // the action that the state rests on
	Problems []Problem `json:"problems"`
	// CredentialTested says that the API answered the probe with the credential, and refused it without.
	CredentialTested bool `json:"credentialTested"`
}

// Check finds what would make calls of the targets fail, and if nothing would, calls a probe.
func (u *Upstream) Check(ctx context.Context, targets []ir.Target) Report {
	r := Report{Name: u.Name, State: Ready, Problems: u.Problems(targets)}
	if len(r.Problems) == 0 {
		u.probe(ctx, &r)
	}
	if len(r.Problems) > 0 {
		r.State = r.Problems[0].State
	}
	return r
}

// Problems is the part of Check that sends nothing.
func (u *Upstream) Problems(targets []ir.Target) []Problem {
	problems := []Problem{}
	if reason := u.Graph.Blocked(); reason != "" {
		problems = append(problems, Problem{Blocked, reason, "call it on the Tangram platform"})
	}
	for _, key := range slices.Sorted(maps.Keys(u.Secrets)) {
		if _, err := Resolve(u.Secrets[key]); err != nil {
			problems = append(problems, Problem{MissingSecret, fmt.Sprintf("the secret %s: %v", key, err), "provide it where the gateway runs"})
		}
	}
	problems = append(problems, u.connectorProblems()...)
	lacking := map[[2]string][]string{} // the actions, by state and by the scheme or scope
	for _, t := range targets {
		for _, lack := range u.lacks(t.Binding) {
			lacking[lack] = append(lacking[lack], t.Key())
		}
	}
	for _, lack := range slices.SortedFunc(maps.Keys(lacking), func(a, b [2]string) int { return slices.Compare(b[:], a[:]) }) {
		p := Problem{State: lack[0], Remedy: addAgain}
		if p.State == MissingSecret {
			p.Message, p.Remedy = "no secret is given for the scheme "+lack[1], p.Remedy+"--secret "+lack[1]+"=env:VAR"
		} else {
			p.Message, p.Remedy = "the credential lacks the scope "+lack[1], "get one that has it, and "+p.Remedy+"--scope "+lack[1]
		}
		p.Message += ", which is needed by " + some(lacking[lack])
		problems = append(problems, p)
	}
	return problems
}

const addAgain = "add the connection again with --replace and "

func (u *Upstream) connectorProblems() (problems []Problem) {
	for _, v := range cmp.Or(u.Graph.Connector, &ir.Connector{}).Values {
		switch {
		case !v.Required || v.Default != "":
		case v.Secret && !u.fills(v.Name):
			problems = append(problems, Problem{MissingSecret, "the package requires the secret " + v.Name, addAgain + "--secret " + v.Name + "=env:VAR"})
		case !v.Secret && u.Settings[v.Name] == "":
			problems = append(problems, Problem{MissingSetting, "the package requires the setting " + v.Name, addAgain + "--setting " + v.Name + "=VALUE"})
		}
	}
	return problems
}

func some(names []string) string {
	const shown = 3
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}

// lacks returns what is missing for the alternative of b's that is nearest to complete.
func (u *Upstream) lacks(b *ir.Binding) (least [][2]string) {
	leastWeight := 0
	for i, alternative := range b.Security {
		var lacks [][2]string
		weight := 0
		for _, c := range alternative {
			if !u.fills(c.Scheme) {
				lacks, weight = append(lacks, [2]string{MissingSecret, c.Scheme}), weight+1000
				continue
			}
			for _, scope := range c.Scopes {
				if len(u.Scopes) > 0 && !slices.Contains(u.Scopes, scope) {
					lacks, weight = append(lacks, [2]string{MissingScope, scope}), weight+1
				}
			}
		}
		if i == 0 || weight < leastWeight {
			least, leastWeight = lacks, weight
		}
	}
	return least
}

func (u *Upstream) fills(name string) bool {
	oauth := u.Secrets[clientID]+u.Secrets[refreshToken] != ""
	return u.Secrets[name] != "" || slices.ContainsFunc(u.Graph.Schemes, func(s ir.Scheme) bool {
		return s.Name == name && (s.Token && (oauth || u.Secrets[token] != "") || oauth && name == oauthScheme(u.Graph) ||
			s.Kind == ir.Basic && u.Secrets[username]+u.Secrets[password] != "")
	})
}
