// Command operator uses every operation of the console at its argument, through a generated client that checks each answer.
// Two calls and a plan must be waiting there.
package main

import (
	"context"
	"io"
	"log"
	"os"
	"strings"

	"example.test/script/operator"
	"example.test/script/operator/tangram"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Panic(err)
	}
	return value
}

func check(what string, holds bool) {
	if !holds {
		log.Panic("it is not so that ", what)
	}
}

func main() {
	ctx, policy := context.Background(), tangram.AllowAll()
	policy.Confirm = func(context.Context, tangram.Call) (bool, error) { return true, nil }
	c := operator.NewClient(tangram.WithBaseURL(os.Args[1]), tangram.WithEnvCredentials(), tangram.WithPolicy(policy), tangram.WithResponseCheck())
	check("the link admits an administrator", must(c.Session.Get(ctx)).Role == "administrator")

	ids, waiting := must(c.Approvals.ListWaiting(ctx)).IDs, must(c.Approvals.List(ctx)).Approvals
	check("two calls and a plan wait", len(ids) == 3 && waiting[0].Change != nil && waiting[1].Allowance != nil && waiting[2].Plan != nil)
	reason, one := "not today", int64(1)
	denied := must(c.Approvals.Decide(ctx, operator.ApprovalsDecideParams{IDs: []string{ids[0], ids[2], "gone"}, Decision: "deny", Reason: &reason})).Results
	check("those that exist are denied", denied[0].Error == nil && denied[1].Error == nil && denied[2].Error.Code == "not_found")
	check("the reason is kept", *must(c.Approvals.Get(ctx, operator.ApprovalsGetParams{ID: ids[0]})).Reason == reason)
	allowance := must(c.Approvals.Decide(ctx, operator.ApprovalsDecideParams{IDs: ids[1:2], Decision: "allow"})).Results[0].Allowance

	grant := must(c.Grants.List(ctx, operator.GrantsListParams{})).Grants[0]
	check("the grant has its allowance and its budget", *grant.Allowances[0].ID == *allowance.ID && grant.Budgets[0].Max == "200")
	must(c.Allowances.Revoke(ctx, operator.AllowancesRevokeParams{ID: *allowance.ID}))
	must(c.Grants.Revoke(ctx, operator.GrantsRevokeParams{ID: grant.ID}))
	check("the grant is revoked", must(c.Grants.Get(ctx, operator.GrantsGetParams{ID: grant.ID})).State == "revoked")

	decisions := 0
	for entry, err := range c.Activity.ListAll(ctx, operator.ActivityListParams{Outcome: "decision", Limit: &one}) {
		check("a decision says who made it", *must(entry, err).By != "")
		decisions++
	}
	exported := must(io.ReadAll(must(c.Activity.Export(ctx, operator.ActivityExportParams{Outcome: "decision", Format: "jsonl"}))))
	check("each decision is listed and exported", decisions >= 6 && strings.Count(string(exported), "\n") == decisions)
	check("held calls count as refusals", must(c.Activity.Count(ctx, operator.ActivityCountParams{})).Refusals == 2)

	check("the tracker works", must(c.Connections.List(ctx)).Connections[1].State == "working")
	check("its check passes", must(c.Connections.Check(ctx, operator.ConnectionsCheckParams{Name: "tracker"})).State == "ready")
	check("the catalog has its actions", must(c.Catalog.Search(ctx, operator.CatalogSearchParams{Q: "change an issue"})).Results[0].Ref == "Issues.Update")
}
