package upstream

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// mostProbes bounds the reads that one check tries.
const mostProbes = 8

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
	return probes[:min(len(probes), mostProbes)]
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
	return slices.ContainsFunc(b.Security, func(alternative []ir.Credential) bool {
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
		if err == nil && u.sendsCredential(t.Binding) && u.refusesStrangers(ctx, t) {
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

// refusesStrangers sends no credential, and not a wrong one, which could lock an account.
func (u *Upstream) refusesStrangers(ctx context.Context, t ir.Target) bool {
	config, err := tlsConfig(&u.Connection)
	if err != nil {
		return false
	}
	answer, refused := errors.AsType[*tangram.APIError](callProbe(ctx, u.bare().With(tangram.WithTLSConfig(config)), t))
	return refused && !isPassing(answer.Status)
}

func isPassing(status int) bool {
	return status == http.StatusRequestTimeout || status == http.StatusTooManyRequests || status >= http.StatusInternalServerError
}

// concernsOneRead reports whether another read may fare better, as when this one is for administrators.
func concernsOneRead(err error) bool {
	answer, refused := errors.AsType[*tangram.APIError](err)
	return refused && answer.Status != http.StatusUnauthorized && !isPassing(answer.Status)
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
	if base, ok := errors.AsType[*tangram.Error](err); ok {
		p.Message = base.Message
	}
	answer, answered := errors.AsType[*tangram.APIError](err)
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
