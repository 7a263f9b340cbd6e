package agenttest

import (
	_ "embed"
	"testing"

	"github.com/tangram-gen/tangram-gen/ir"
)

var (
	// Teams is the document of [NewScopedVault].
	//
	//go:embed testdata/teams.yaml
	Teams string
	//go:embed testdata/scoped.json
	scopedVectors string
)

// NewScopedVault is like [NewVault], for the vectors that a surface must run under [ScopedPolicy].
func NewScopedVault(t testing.TB) *Vault { return newVault(t, Teams, scopedVectors) }

// ScopedPolicy permits everything for the team "red", and has a rule that denies and one that asks.
func ScopedPolicy() ir.Policy {
	all, refunds := []string{"*"}, []string{"Refunds.Create"}
	return ir.Policy{Allow: all, Confirmed: all, Scopes: []ir.Scope{{
		Pin: map[string]ir.Value{"team": `"red"`}, Unpinned: []string{"Users.Me"},
		Rules: []ir.InputRule{
			{Actions: refunds, Inputs: map[string]ir.Value{"currency": `{"enum":["eur"]}`}},
			{Actions: refunds, Inputs: map[string]ir.Value{"amount": `{"maximum":50}`}, Otherwise: ir.OtherwiseConfirm},
		},
	}}}
}
