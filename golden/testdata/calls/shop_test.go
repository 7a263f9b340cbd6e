package calls

import (
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"example.test/clients/awkward/tangram"
	"example.test/clients/server"
	"example.test/clients/shop"
)

func at(s *server.Server) []tangram.Option {
	return []tangram.Option{tangram.WithBaseURL(s.URL), tangram.WithPolicy(tangram.AllowAll())}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("\n got %v\nwant %v", got, want)
	}
}

// sendsTheSame repeats the latest call through the untyped entry point.
func sendsTheSame(t *testing.T, s *server.Server, c *tangram.Client, action tangram.Action, input string) {
	t.Helper()
	typed := s.Last()
	_, err := c.Call(t.Context(), string(action), json.RawMessage(input))
	check(t, err)
	equal(t, typed, s.Last())
}

var card = shop.Payment{Card: &shop.Card{Last4: "4242"}}

func TestTheManualsExample(t *testing.T) {
	s := server.New(t, 201, "application/json", `{"id":7}`)
	ctx, url := t.Context(), s.URL

	c := shop.NewClient(tangram.WithBaseURL(url), tangram.WithPolicy(tangram.Permit(shop.ActionOrdersCreate)))
	order, err := c.Orders.Create(ctx, shop.OrdersCreateParams{
		Payment: shop.Payment{Invoice: &shop.Invoice{Days: 30}},
		Note:    tangram.Null[string](),
		Seats:   tangram.Ptr[int64](0),
	})

	check(t, err)
	equal(t, order.ID, 7)
	equal(t, s.Last().Body, `{"payment":{"type":"invoice","days":30},"coupon":null,"note":null,"seats":0}`)
	var refused *tangram.PolicyError
	equal(t, errors.As(c.Orders.Delete(ctx, shop.OrdersDeleteParams{ID: 7}), &refused), true)
	equal(t, s.Count(), 1)
}

func TestAbsentNullAndZeroDiffer(t *testing.T) {
	s := server.JSON(t, `{}`)
	c := shop.NewClient(at(s)...)
	for want, params := range map[string]shop.OrdersCreateParams{
		`"coupon":null`:                {},
		`"coupon":"","note":""`:        {Coupon: tangram.Ptr(""), Note: tangram.Value("")},
		`"coupon":null,"discount":""`:  {Discount: tangram.Clear[int64]()},
		`"coupon":null,"discount":0`:   {Discount: tangram.Set[int64](0)},
		`"coupon":null,"to":["a","b"]`: {To: shop.OrderTo{Strings: []string{"a", "b"}}},
	} {
		params.Payment = card
		_, err := c.Orders.Create(t.Context(), params)
		check(t, err)
		want = `{"payment":{"type":"card","last4":"4242"},` + want + `}`
		equal(t, s.Last().Body, want)
		sendsTheSame(t, s, c.Client, shop.ActionOrdersCreate, want)
	}
}

func TestBadInputSendsNothing(t *testing.T) {
	s := server.JSON(t, `{}`)
	for _, params := range []shop.OrdersCreateParams{
		{},
		{Payment: shop.Payment{Card: card.Card, Invoice: &shop.Invoice{}}},
		{Payment: card, Status: "lost"},
		{Payment: card, Seats: tangram.Ptr[int64](-1)},
	} {
		var invalid *tangram.InputError
		if _, err := shop.NewClient(at(s)...).Orders.Create(t.Context(), params); !errors.As(err, &invalid) {
			t.Errorf("%+v: got %v, want an InputError", params, err)
		}
	}
	equal(t, s.Count(), 0)
}

func TestResultsPickTheirVariants(t *testing.T) {
	s := server.JSON(t, `[{"payment":{"type":"card","last4":"1"},"to":"x","note":null},
		{"payment":{"type":"invoice","days":3},"to":["x"]}, {"payment":{"type":"gold"}}]`)
	c := shop.NewClient(at(s)...)
	since := time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC)
	orders, err := c.Orders.List(t.Context(), shop.OrdersListParams{Status: shop.StatusOpen, Since: &since})
	check(t, err)
	equal(t, s.Last().Line, "GET /orders?status=open&since=2030-01-02T03%3A04%3A05Z")
	sendsTheSame(t, s, c.Client, shop.ActionOrdersList, `{"status":"open","since":"2030-01-02T03:04:05Z"}`)
	equal(t, orders[0].Payment.Card.Last4, "1")
	equal(t, *orders[0].To.String, "x")
	equal(t, orders[0].Note.IsNull(), true)
	equal(t, orders[1].Payment.Invoice.Days, 3)
	equal(t, slices.Equal(orders[1].To.Strings, []string{"x"}), true)
	equal(t, orders[1].Note.IsNull(), false)
	equal(t, string(orders[2].Payment.Unknown), `{"type":"gold"}`)
}

func TestAResponseThatHasDriftedStillArrives(t *testing.T) {
	noon := time.Date(2030, 1, 2, 12, 0, 0, 0, time.UTC)
	for body, holds := range map[string]func(*shop.Order) bool{
		`{"id":1,"status":"on_hold"}`:          func(o *shop.Order) bool { return o.Status == "on_hold" },
		`{"id":1,"gift":{"a":1}}`:              func(o *shop.Order) bool { return string(o.Extra["gift"]) == `{"a":1}` },
		`{"id":1,"ID":2}`:                      func(o *shop.Order) bool { return o.ID == 1 && string(o.Extra["ID"]) == "2" },
		`{"id":null,"seats":null}`:             func(o *shop.Order) bool { return o.ID == 0 && o.Seats == nil },
		`{"id":9007199254740993,"seats":2.0}`:  func(o *shop.Order) bool { return o.ID == 9007199254740993 && *o.Seats == 2 },
		`{"seats":"many"}`:                     func(o *shop.Order) bool { return o.Seats == nil && string(o.Extra["seats"]) == `"many"` },
		`{"ships":"2030-01-02T12:00:00"}`:      func(o *shop.Order) bool { return o.Ships.Equal(noon) },
		`{"ships":"2030-01-02T13:00:00+0100"}`: func(o *shop.Order) bool { return o.Ships.Equal(noon) },
		`{"ships":"soon"}`:                     func(o *shop.Order) bool { return o.Ships == nil && string(o.Extra["ships"]) == `"soon"` },
	} {
		order, err := shop.NewClient(at(server.JSON(t, body))...).Orders.Get(t.Context(), shop.OrdersGetParams{ID: 1})
		if err != nil || !holds(order) {
			t.Errorf("%s: got %+v, %v", body, order, err)
		}
	}
}

func TestTypesSurviveEncodingJSON(t *testing.T) {
	const text = `{"id":1,"payment":{"type":"gold"},"coupon":null,"note":null,"seats":"many","gift":true}`
	var order shop.Order
	check(t, json.Unmarshal([]byte(text), &order))
	again, err := json.Marshal(order)
	check(t, err)
	equal(t, string(again), text)
}

func TestEmptyBodiesAndFailures(t *testing.T) {
	params := shop.OrdersCreateParams{Payment: card}
	order, err := shop.NewClient(at(server.New(t, 202, "", ""))...).Orders.Create(t.Context(), params)
	check(t, err)
	equal(t, order, nil)

	order, err = shop.NewClient(at(server.New(t, 422, "application/json", `{"detail":"no"}`))...).Orders.Create(t.Context(), params)
	var failure *tangram.APIError
	if !errors.As(err, &failure) || failure.Status != 422 || order != nil {
		t.Fatalf("got %v, %v", order, err)
	}
	var problem shop.Problem
	check(t, failure.Decode(&problem))
	equal(t, *problem.Detail, "no")
}

func TestUploadsAndDownloads(t *testing.T) {
	const bytes = "\x89PNG\x00\xff"
	file := func() tangram.File { return tangram.File{Name: "logo.png", Body: strings.NewReader(bytes)} }

	s := server.New(t, 200, "text/plain", "stored")
	name, err := shop.NewClient(at(s)...).Files.Upload(t.Context(), shop.FilesUploadParams{File: file(), Label: tangram.Ptr("new")})
	check(t, err)
	equal(t, name, "stored")
	for _, part := range []string{`name="file"; filename="logo.png"`, "\r\n\r\n" + bytes + "\r\n", "\r\n\r\nnew\r\n"} {
		if !strings.Contains(s.Last().Body, part) {
			t.Errorf("%q lacks %q", s.Last().Body, part)
		}
	}
	check(t, shop.NewClient(at(s)...).Files.Replace(t.Context(), shop.FilesReplaceParams{Body: file()}))
	equal(t, s.Last().Body, bytes)

	logo, err := shop.NewClient(at(server.New(t, 200, "image/png", bytes))...).Files.Download(t.Context())
	check(t, err)
	defer logo.Close()
	got, err := io.ReadAll(logo)
	check(t, err)
	equal(t, string(got), bytes)
}
