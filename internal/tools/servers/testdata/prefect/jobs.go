package main

import (
	"context"
	"os"

	"user/api"
	"user/api/tangram"
	"user/report"
)

func main() {
	ctx, url, username, password := context.Background(), os.Args[1], os.Args[2], os.Args[3]
	c := api.NewClient(tangram.WithBaseURL(url), tangram.WithBasicAuth(username, password), tangram.WithPolicy(tangram.AllowAll()))
	seed := tangram.Value(api.FlowFilter{Tags: tangram.Value(api.FlowFilterTags{All: tangram.Value([]string{"seed"})})})
	ten, name := tangram.Value[int64](10), func(flow *api.Flow) any { return flow.Name }

	report.Job("create", func() (any, error) {
		return c.Flows.Create(ctx, api.FlowsCreateParams{Name: "go", Labels: tangram.Value(map[string]api.FlowCreateLabelsValue{
			"team": {String: tangram.Ptr("data")}, "tier": {Integer: tangram.Ptr[int64](1)}, "paid": {Boolean: tangram.Ptr(true)},
		})})
	})
	report.Job("edit", func() (any, error) {
		edited := api.VariablesReadByNameParams{Name: "edited"}
		v := report.Must(c.Variables.ReadByName(ctx, edited))
		err := c.Variables.Update(ctx, api.VariablesUpdateParams{
			ID: v.ID, Name: tangram.Value(v.Name), Value: tangram.Value(api.VariableUpdateValue(v.Value)), Tags: tangram.Value([]string{"go"}),
		})
		if err != nil {
			return nil, err
		}
		return c.Variables.ReadByName(ctx, edited)
	})
	report.Job("read", func() (any, error) { return c.Flows.ReadByName(ctx, api.FlowsReadByNameParams{Name: "flow 7"}) })
	report.Job("list by offset", func() (any, error) {
		return report.Each(c.Flows.ReadFlowsAll(ctx, api.FlowsReadFlowsParams{Flows: seed, Limit: ten}), name)
	})
	report.Job("list by page", func() (any, error) {
		return report.Each(c.Flows.PaginateAll(ctx, api.FlowsPaginateParams{Flows: seed, Limit: ten}), name)
	})
	report.Job("list by URL", func() (any, error) {
		filter := api.EventFilter{Event: tangram.Value(api.EventNameFilter{Prefix: tangram.Value([]string{"seed."})})}
		events := c.Events.ReadAll(ctx, api.EventsReadParams{Filter: tangram.Value(filter), Limit: tangram.Ptr[int64](10)})
		return report.Each(events, func(event *api.ReceivedEvent) any { return event.Event })
	})
	report.Job("download", func() (any, error) {
		runs := report.Must(c.FlowRuns.ReadFlowRuns(ctx, api.FlowRunsReadFlowRunsParams{}))
		return c.FlowRuns.DownloadLogs(ctx, api.FlowRunsDownloadLogsParams{ID: runs[0].ID})
	})
	report.Job("fail", func() (any, error) { return c.Flows.ReadByName(ctx, api.FlowsReadByNameParams{Name: "missing"}) })
}
