// Command orders calls a Tangram app through a client generated from its
// manifest package, under one policy after another.
package main

//go:generate go tool tangram-gen generate . --go client --runtime import

import (
	"context"
	"fmt"
	"log"
	"net/http/httptest"

	orders "github.com/tangram-gen/tangram-gen/examples/orders/client"
	"github.com/tangram-gen/tangram-gen/examples/orders/server"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

func main() {
	backend := server.New()
	service := httptest.NewServer(backend)
	defer service.Close()

	create := []tangram.Action{orders.ActionOrderCreate}
	for _, step := range []struct {
		name   string
		policy tangram.Policy
	}{
		{"by default", tangram.Policy{}},
		{"confirmed", tangram.Policy{Confirmed: create}},
		{"allowed", tangram.Policy{Allow: create}},
		{"allowed and confirmed", tangram.Policy{Allow: create, Confirmed: create}},
	} {
		c := orders.NewClient(tangram.WithBaseURL(service.URL), tangram.WithPolicy(step.policy))
		order, err := c.Order.Create(context.Background(), orders.OrderCreateParams{SKU: "teapot", Quantity: 2})
		switch code := tangram.CodeOf(err); code {
		case "":
			fmt.Printf("%s: order %s is %s; %d sent\n", step.name, order.ID, order.Status, backend.Requests())
		case tangram.CodePolicyDenied, tangram.CodeConfirmationRequired:
			fmt.Printf("%s: %s; %d sent\n", step.name, code, backend.Requests())
		default:
			log.Fatal(err)
		}
	}
}
