package main

import (
	"context"
	"errors"
	"os"

	"user/api"
	"user/api/tangram"
	"user/report"
)

func main() {
	ctx := context.Background()
	c := api.NewClient(tangram.WithBaseURL(os.Args[1]), tangram.WithPolicy(tangram.AllowAll()))
	report.Job("round trip", func() (any, error) {
		return c.Zoo.Put(ctx, api.ZooPutParams{
			ID: tangram.Ptr[int64](7), Name: tangram.Ptr(" a & b "), VetName: tangram.Ptr("Leo"), Tags: []string{"big"},
			Meals: []api.Meal{{Unit: tangram.Ptr("kg"), Food: tangram.Ptr("meat")}}, Counts: map[string]int64{"legs": 4},
		})
	})
	report.Job("typed error", func() (any, error) {
		_, err := c.Zoo.Get(ctx)
		var refusal *tangram.APIError
		if !errors.As(err, &refusal) {
			return nil, err
		}
		var problem api.Problem
		return &problem, refusal.Decode(&problem)
	})
	report.Job("other JSON", func() (any, error) {
		_, err := c.Zoo.Rules(ctx)
		var unread *tangram.DecodeError
		return errors.As(err, &unread) && string(unread.Body) == `{"Statement": []}`, nil
	})
}
