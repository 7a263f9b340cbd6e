package main

import (
	"context"
	"fmt"
	"os"

	"user/api"
	"user/api/tangram"
	"user/report"
)

func main() {
	ctx := context.Background()
	c := api.NewClient(tangram.WithBaseURL(os.Args[1]), tangram.WithPolicy(tangram.AllowAll()), tangram.WithResponseCheck(), tangram.WithToken("made-up"))
	var ids []string
	for i := range 7 {
		ids = append(ids, report.Must(c.Customers.Create(ctx, api.CustomersCreateParams{Name: tangram.Ptr(fmt.Sprint("n", i))})).ID)
	}
	report.Job("update", func() (any, error) {
		return c.Customers.Update(ctx, api.CustomersUpdateParams{Customer: ids[1], Description: tangram.Ptr("Café ☕")})
	})
	report.Job("read", func() (any, error) { return c.Customers.Get(ctx, api.CustomersGetParams{Customer: ids[1]}) })
	report.Must(c.Customers.Delete(ctx, api.CustomersDeleteParams{Customer: ids[2]}))
	report.Job("deleted", func() (any, error) { return c.Customers.Get(ctx, api.CustomersGetParams{Customer: ids[2]}) })
	report.Job("list", func() (any, error) {
		return report.Each(c.Customers.ListAll(ctx, api.CustomersListParams{Limit: tangram.Ptr[int64](2)}), func(customer *api.Customer) any { return customer.Name })
	})
}
