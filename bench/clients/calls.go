//go:build ignore

// A driver for bench/calls.go: calls URL WAY JOB
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/url"
	"os"
	"time"

	"shop"
	"shop/tangram"
)

// A job makes one call, and counts the orders that it read as paid by card.
type job func(context.Context) (int, error)

// scoped returns a policy with a pin and a rule for the call of a job.
func scoped(name string, hide ...string) tangram.Policy {
	policy := tangram.Policy{Pin: map[string]any{"id": "o1"}, Hide: hide}
	rule := tangram.Rule{Actions: []tangram.Action{shop.ActionOrdersGet}, Inputs: map[string]any{"id": map[string]any{"maxLength": 9}}}
	if name == "page" {
		policy.Pin = map[string]any{"status": "open"}
		rule = tangram.Rule{Actions: []tangram.Action{shop.ActionOrdersList}, Inputs: map[string]any{"limit": map[string]any{"maximum": 100}}}
	}
	policy.Rules = []tangram.Rule{rule}
	return policy
}

func generated(base string, policy tangram.Policy) map[string]job {
	policy.Allow = []tangram.Action{shop.ActionOrdersDelete}
	orders := shop.NewClient(tangram.WithBaseURL(base), tangram.WithToken("t0ken"), tangram.WithPolicy(policy)).Orders
	byCard := func(o *shop.Order) bool { return o.Payment.Card != nil && o.Payment.Card.Last4 == "4242" }
	return map[string]job{
		"object": func(ctx context.Context) (int, error) {
			o, err := orders.Get(ctx, shop.OrdersGetParams{ID: "o1"})
			if err != nil {
				return 0, err
			}
			return count([]shop.Order{*o}, byCard), nil
		},
		"page": func(ctx context.Context) (int, error) {
			limit := int64(100)
			page, err := orders.List(ctx, shop.OrdersListParams{Status: shop.StatusOpen, Limit: &limit})
			return count(page, byCard), err
		},
	}
}

type order struct {
	ID      string    `json:"id"`
	Status  string    `json:"status"`
	Note    *string   `json:"note"`
	Created time.Time `json:"created"`
	Payment struct {
		Type  string `json:"type"`
		Last4 string `json:"last4"`
		Days  int64  `json:"days"`
	} `json:"payment"`
	Lines []struct {
		SKU      string  `json:"sku"`
		Quantity int64   `json:"quantity"`
		Price    float64 `json:"price"`
	} `json:"lines"`
}

func byHand(base string) map[string]job {
	byCard := func(o *order) bool { return o.Payment.Last4 == "4242" }
	return map[string]job{
		"object": func(ctx context.Context) (int, error) {
			var o order
			err := get(ctx, base+"/orders/"+url.PathEscape("o1"), &o)
			return count([]order{o}, byCard), err
		},
		"page": func(ctx context.Context) (int, error) {
			var page []order
			err := get(ctx, base+"/orders?"+url.Values{"status": {"open"}, "limit": {"100"}}.Encode(), &page)
			return count(page, byCard), err
		},
	}
}

func get(ctx context.Context, url string, result any) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	req.Header.Set("Accept", "application/json")
	req.Header.Set("Authorization", "Bearer t0ken")
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("HTTP %s", resp.Status)
	}
	data, err := io.ReadAll(resp.Body)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, result)
}

func count[T any](items []T, counts func(*T) bool) (n int) {
	for i := range items {
		if counts(&items[i]) {
			n++
		}
	}
	return n
}

func main() {
	base, way, name := os.Args[1], os.Args[2], os.Args[3]
	call := map[string]map[string]job{
		"generated":               generated(base, tangram.Policy{}),
		"with a pin and a rule":   generated(base, scoped(name)),
		"with a hidden field too": generated(base, scoped(name, "note")),
		"by hand":                 byHand(base),
	}[way][name]
	for {
		var calls, orders int
		_, err := fmt.Scanln(&calls)
		for ; calls > 0 && err == nil; calls-- {
			orders, err = call(context.Background())
		}
		if err == io.EOF {
			return
		} else if err != nil {
			log.Fatal(err)
		}
		fmt.Println(orders)
	}
}
