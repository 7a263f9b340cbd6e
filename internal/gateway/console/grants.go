package console

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/ir"
)

// A grant is what was given, with what has been made of it.
type grant struct {
	ID             string            `json:"id"`
	Subject        string            `json:"subject"`
	Connection     string            `json:"connection"`
	State          string            `json:"state"`
	GrantedBy      string            `json:"grantedBy"`
	CreatedAt      time.Time         `json:"createdAt"`
	ExpiresAt      time.Time         `json:"expiresAt,omitzero"`
	LastUsedAt     time.Time         `json:"lastUsedAt,omitzero"`
	Actions        []grantedAction   `json:"actions"`
	Raw            []store.Route     `json:"raw,omitempty"`
	Events         []string          `json:"events,omitempty"`
	Folder         string            `json:"folder,omitempty"`
	Rate           string            `json:"rate,omitempty"`
	Scopes         []ir.Scope        `json:"scopes,omitempty"`
	SecondApprover bool              `json:"secondApprover,omitempty"`
	Budgets        []store.Balance   `json:"budgets,omitempty"`
	Allowances     []store.Allowance `json:"allowances,omitempty"`
	Push           *store.Push       `json:"push,omitempty"`
	Pushed         *store.PushState  `json:"pushed,omitempty"`

	Limits []string `json:"-"` // its scopes in words, on its own page
}

type grantedAction struct {
	Action     string      `json:"action"`
	Effect     ir.Effect   `json:"effect"`
	Decision   ir.Decision `json:"decision"`
	Reveal     bool        `json:"reveal,omitempty"`
	Calls      int         `json:"calls"`
	LastUsedAt time.Time   `json:"lastUsedAt,omitzero"`
}

// How says on what terms it is given.
func (a grantedAction) How() string {
	return map[ir.Decision]string{ir.Allowed: "without asking", ir.ConfirmationRequired: "with approval", ir.Denied: "denied"}[a.Decision]
}

// Given sums up the actions.
func (g grant) Given() string {
	var reads, changes, asked int
	for _, a := range g.Actions {
		switch {
		case a.Decision == ir.ConfirmationRequired:
			asked++
		case a.Decision == ir.Allowed && a.Effect == ir.Stateless:
			reads++
		case a.Decision == ir.Allowed:
			changes++
		}
	}
	return count(reads, "read") + ", " + count(changes, "change") + " without asking, and " + count(asked, "action") + " with approval"
}

// Unused returns the actions that it allows and that were never called, the strongest first.
func (g grant) Unused() (names []string) {
	for _, a := range g.Actions {
		if a.Calls == 0 && a.Decision != ir.Denied {
			names = append(names, a.Action)
		}
	}
	return names
}

// liveGrants returns those in force, by subject and connection.
func (c *Console) liveGrants(ctx context.Context) ([]store.Grant, error) {
	ids, err := c.store.LiveGrants(ctx)
	if err != nil {
		return nil, err
	}
	grants, err := c.grants.all(ids, func(i int) (store.Grant, error) { return c.store.Grant(ctx, ids[i]) })
	slices.SortFunc(grants, func(a, b store.Grant) int { return strings.Compare(placeOf(a), placeOf(b)) })
	return grants, err
}

// placeOf is a grant's place in the list, and the cursor of those after it.
func placeOf(g store.Grant) string { return g.Subject + " " + g.Connection }

type grantPage struct {
	Grants     []grant `json:"grants"`
	NextCursor string  `json:"nextCursor,omitempty"`
	Subject    string  `json:"-"`
}

func (c *Console) listGrants(r *request) (any, error) {
	given := r.URL.Query()
	limit, err := limitOf(given, 25, 200)
	if err != nil {
		return nil, err
	}
	grants, err := c.liveGrants(r.Context())
	if err != nil {
		return nil, err
	}
	p := grantPage{Subject: given.Get("subject")}
	grants = slices.DeleteFunc(grants, func(g store.Grant) bool {
		return p.Subject != "" && g.Subject != p.Subject || placeOf(g) <= given.Get("cursor")
	})
	if len(grants) > limit {
		grants, p.NextCursor = grants[:limit], placeOf(grants[limit-1])
	}
	p.Grants, err = c.describeGrants(r.Context(), grants...)
	return p, err
}

func (c *Console) getGrant(r *request) (any, error) {
	stored, err := c.store.Grant(r.Context(), r.PathValue("id"))
	if err != nil {
		return nil, ifNotFound(err, "grant")
	}
	described, err := c.describeGrants(r.Context(), stored)
	if err != nil {
		return nil, err
	}
	g := described[0]
	if len(g.Scopes) > 0 && !r.isAPI() {
		if u, err := c.upstream(r.Context(), g.Connection); err == nil { // or the page has them as JSON
			g.Limits = u.Graph.ScopeSentences(g.Scopes)
		}
	}
	return g, nil
}

func (c *Console) describeGrants(ctx context.Context, stored ...store.Grant) ([]grant, error) {
	if len(stored) == 0 {
		return []grant{}, nil
	}
	ids := make([]string, len(stored))
	for i, s := range stored {
		ids[i] = s.ID
	}
	uses, usesErr := c.store.GrantUses(ctx, ids...)
	spending, spendingErr := c.store.Spending(ctx, "")
	allowances, allowancesErr := c.store.Allowances(ctx)
	pushes, pushesErr := c.store.Pushes(ctx)
	grants := make([]grant, len(stored))
	for i, s := range stored {
		grants[i] = describeGrant(s, uses[s.ID])
		grants[i].Budgets = spending.Balances(&s)
		grants[i].Allowances = slices.DeleteFunc(slices.Clone(allowances), func(a store.Allowance) bool { return a.Grant != s.ID })
		if at := slices.IndexFunc(pushes, func(p store.PushState) bool { return p.Grant == s.ID }); at >= 0 {
			grants[i].Push, grants[i].Pushed = s.Push, &pushes[at]
		}
	}
	return grants, cmp.Or(usesErr, spendingErr, allowancesErr, pushesErr)
}

func describeGrant(s store.Grant, uses store.Uses) grant {
	g := grant{
		ID: s.ID, Subject: s.Subject, Connection: s.Connection, State: "active", GrantedBy: s.GrantedBy, CreatedAt: s.CreatedAt, ExpiresAt: s.ExpiresAt,
		Actions: []grantedAction{}, Raw: s.Routes, Events: s.Events, Folder: s.Folder, Rate: s.Rate.String(), Scopes: s.Scopes, SecondApprover: s.SecondApprover,
	}
	if !s.RevokedAt.IsZero() {
		g.State = "revoked"
	} else if s.Expired() {
		g.State = "expired"
	}
	for _, rule := range s.Rules {
		use := uses[rule.Action]
		g.Actions = append(g.Actions, grantedAction{rule.Action, rule.Effect, rule.Decision, rule.Reveal, use.Calls, use.Last})
	}
	slices.SortFunc(g.Actions, strongestFirst)
	for _, use := range uses {
		if use.Last.After(g.LastUsedAt) {
			g.LastUsedAt = use.Last
		}
	}
	return g
}

func strongestFirst(a, b grantedAction) int {
	switch {
	case a.Effect.StrongerThan(b.Effect):
		return -1
	case b.Effect.StrongerThan(a.Effect):
		return 1
	}
	return strings.Compare(a.Action, b.Action)
}

func (c *Console) revokeGrant(r *request) (any, error) {
	err := c.store.RevokeGrants(r.Context(), r.who.operator(), r.PathValue("id"))
	return map[string]string{"revoked": r.PathValue("id")}, ifNotFound(err, "grant in force")
}

func (c *Console) revokeAllowance(r *request) (any, error) {
	err := c.store.EndAllowance(r.Context(), r.PathValue("id"), r.who.operator())
	return map[string]string{"revoked": r.PathValue("id")}, ifNotFound(err, "allowance in force")
}
