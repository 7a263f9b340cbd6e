package tangram_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/tangram-gen/tangram-gen/runtime/tangram"
	"github.com/tangram-gen/tangram-gen/runtime/tangram/tangramtest"
)

func ExamplePolicy() {
	ctx, table := context.Background(), shopTable()

	fake := tangramtest.NewFake()
	fake.Reply("Orders.Delete", 204, "")
	c := tangram.NewClient(table, tangram.WithTransport(fake))

	_, err := c.Call(ctx, "Orders.Delete", []byte(`{"id": "o1"}`))
	fmt.Println(tangram.CodeOf(err), len(fake.Calls()))

	c = c.With(tangram.WithPolicy(tangram.Permit("Orders.*")))
	_, err = c.Call(ctx, "Orders.Delete", []byte(`{"id": "o1"}`))
	fmt.Println(err, len(fake.Calls()))
	// Output:
	// policy_denied 0
	// <nil> 1
}

func ExampleInputError() {
	ctx, c := context.Background(), tangram.NewClient(shopTable())

	_, err := c.Call(ctx, "Orders.Create", []byte(`{"pim": "1", "lines": [{"n": 1.5}]}`))
	var invalid *tangram.InputError
	if errors.As(err, &invalid) {
		for _, f := range invalid.Failures {
			fmt.Println(f)
		}
	}
	// Output:
	// $.pim is not an input (did you mean "pin"?)
	// $.pin is required
	// $.lines[0].n must be integer, not number
}

func ExampleRule() {
	ctx, table := context.Background(), shopTable()

	fake := tangramtest.NewFake()
	c := tangram.NewClient(table, tangram.WithTransport(fake), tangram.WithPolicy(tangram.Policy{
		Pin:      map[string]any{"id": "o1"},
		Unpinned: []tangram.Action{"listOrders"},
		Rules: []tangram.Rule{{
			Actions: []tangram.Action{"listOrders"},
			Inputs:  map[string]any{"per_page": map[string]any{"maximum": 50}},
		}},
	}))
	c = c.With(tangram.WithPolicy(tangram.AllowAll()))

	_, err := c.Call(ctx, "Orders.Delete", []byte(`{"id": "o2"}`))
	fmt.Println(err)
	_, err = c.Call(ctx, "listOrders", []byte(`{"per_page": 80}`))
	fmt.Println(err)
	// Output:
	// Orders.Delete: not sent: id is pinned to "o1"
	// Orders.List: not sent: a rule says that per_page must be at most 50
}
