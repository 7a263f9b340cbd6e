package upstream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/internal/errtype"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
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
	if len(r.Problems) == 0 && u.PerUser == nil { // no subject's account is the operator's to try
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
		if _, err := u.Secret(context.Background(), key); err != nil {
			problems = append(problems, Problem{MissingSecret, err.Error(), "provide it where the gateway runs"})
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
func (u *Upstream) lacks(b *ir.Binding) (fewest [][2]string) {
	fewestWeight := 0
	for i, alternative := range u.Graph.Sendable(b.Security) {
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
		if i == 0 || weight < fewestWeight {
			fewest, fewestWeight = lacks, weight
		}
	}
	return fewest
}

func (u *Upstream) fills(name string) bool {
	oauth := usesOAuth(u.Secrets)
	return u.Secrets[name] != "" || slices.ContainsFunc(u.Graph.Schemes, func(s ir.Scheme) bool {
		return s.Name == name && (s.Token && (oauth || u.Secrets[token] != "") || oauth && name == oauthScheme(u.Graph) ||
			s.Kind == ir.Basic && u.Secrets[username]+u.Secrets[password] != "")
	})
}

// maxProbes bounds the reads that one check tries.
const maxProbes = 8

func canProbe(t ir.Target) bool {
	return t.Action.Effect == ir.Stateless && (t.Binding.Body == nil || !t.Binding.Body.Required) &&
		!slices.ContainsFunc(t.Binding.Inputs, func(in *ir.Input) bool { return in.Required })
}

// probes returns the operator's choice, or else plain reads, the likeliest to need the credential first.
func (u *Upstream) probes() (probes []ir.Target) {
	if t, err := u.Lookup(u.Probe); err == nil {
		return []ir.Target{t}
	}
	for t := range u.Graph.Targets() {
		if canProbe(t) && t.Binding.Method == http.MethodGet && t.Binding.Stream == nil && !t.Binding.Deprecated {
			probes = append(probes, t)
		}
	}
	slices.SortStableFunc(probes, func(a, b ir.Target) int { return cmp.Compare(u.probeRank(a.Binding), u.probeRank(b.Binding)) })
	return probes[:min(len(probes), maxProbes)]
}

// ownAccountPaths end the paths at which APIs describe the caller, which any valid credential may read.
var ownAccountPaths = []string{"me", "@me", "myself", "self", "whoami", "user", "userinfo", "account", "profile"}

func (u *Upstream) probeRank(b *ir.Binding) (rank int) {
	if !u.sendsCredential(b) {
		return 4
	}
	if slices.ContainsFunc(b.Security, func(alternative []ir.Credential) bool { return len(alternative) == 0 }) {
		rank += 2 // the credential is optional
	}
	if !slices.Contains(ownAccountPaths, strings.ToLower(path.Base(b.Path))) {
		rank++
	}
	return rank
}

func (u *Upstream) sendsCredential(b *ir.Binding) bool {
	return slices.ContainsFunc(u.Graph.Sendable(b.Security), func(alternative []ir.Credential) bool {
		return len(alternative) > 0 && !slices.ContainsFunc(alternative, func(c ir.Credential) bool { return !u.fills(c.Scheme) })
	})
}

// probe looks for a read that succeeds with the credential and is refused without it. Sources
// often declare a credential for reads that the server gives to anyone, so only the server can tell.
func (u *Upstream) probe(ctx context.Context, r *Report) {
	var failure error
	for i, t := range u.probes() {
		if i > 0 && !u.sendsCredential(t.Binding) {
			break
		}
		err := u.callWithCredential(ctx, t)
		if err == nil && u.sendsCredential(t.Binding) && u.requiresCredential(ctx, t) {
			r.Probe, r.CredentialTested = t.Key(), true
			return
		}
		final := err != nil && !concernsOneRead(err)
		if i == 0 || final || err != nil && failure == nil {
			r.Probe, failure = t.Key(), err
		}
		if final {
			break
		}
	}
	if failure != nil {
		r.Problems = append(r.Problems, probeProblem(failure))
	}
}

func (u *Upstream) callWithCredential(ctx context.Context, t ir.Target) error {
	client, err := u.Client()
	if err != nil {
		return err
	}
	return callProbe(ctx, client, t)
}

// requiresCredential sends no credential, and not a wrong one, which could lock an account.
func (u *Upstream) requiresCredential(ctx context.Context, t ir.Target) bool {
	config, err := tlsConfig(&u.Connection)
	if err != nil {
		return false
	}
	answer, refused := errtype.As[*tangram.APIError](callProbe(ctx, u.anonymous().With(tangram.WithTLSConfig(config)), t))
	return refused && !isTransient(answer.Status)
}

func isTransient(status int) bool {
	return status == http.StatusRequestTimeout || status == http.StatusTooManyRequests || status >= http.StatusInternalServerError
}

// concernsOneRead reports whether another read may fare better, as when this one is for administrators.
func concernsOneRead(err error) bool {
	answer, refused := errtype.As[*tangram.APIError](err)
	return refused && answer.Status != http.StatusUnauthorized && !isTransient(answer.Status)
}

func callProbe(ctx context.Context, client *tangram.Client, t ir.Target) (err error) {
	if t.Binding.Result != nil && t.Binding.Result.Encoding == ir.Binary {
		_, err = client.Download(ctx, t.Binding.ID, nil, io.Discard, tangram.WithRetries(0))
	} else {
		_, err = client.Call(ctx, t.Binding.ID, nil, tangram.WithRetries(0))
	}
	return err
}

func probeProblem(err error) Problem {
	p := Problem{ProbeFailed, err.Error(), "check the backend's address, or name another action with --probe"}
	if base, ok := errtype.As[*tangram.Error](err); ok {
		p.Message = base.Message
	}
	answer, answered := errtype.As[*tangram.APIError](err)
	switch {
	case errors.Is(err, tangram.ErrNoBaseURL):
		p.Remedy = addAgain + "--backend URL"
	case answered && strings.Contains(answer.Header.Get("Www-Authenticate"), "insufficient_scope"):
		p.State, p.Remedy = MissingScope, "get a credential with the scope that the API asks for"
	case answered && (answer.Status == http.StatusUnauthorized || answer.Status == http.StatusForbidden), tangram.CodeOf(err) == tangram.CodeCredentialFailed:
		p.Remedy = "check the secret, which the API does not accept"
	}
	return p
}
