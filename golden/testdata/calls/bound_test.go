package calls

import (
	"testing"

	"example.test/clients/awkward/tangram"
	"example.test/clients/bound"
	"example.test/clients/server"
)

func TestEachBindingHasAMethod(t *testing.T) {
	s := server.JSON(t, `{}`)
	c := bound.NewClient(tangram.WithBaseURL(s.URL))
	_, err := c.Orders.Get(t.Context(), bound.OrdersGetParams{ID: "o1"})
	check(t, err)
	equal(t, s.Last().Line, "GET /orders/o1")
	_, err = c.Orders.GetByNumber(t.Context(), bound.OrdersGetByNumberParams{Number: 7})
	check(t, err)
	equal(t, s.Last().Line, "GET /numbers/7")
}

func TestThePolicyOfGenerationIsTheDefault(t *testing.T) {
	s := server.JSON(t, `{}`)
	c := bound.NewClient(tangram.WithBaseURL(s.URL))
	equal(t, tangram.CodeOf(c.Orders.Delete(t.Context(), bound.OrdersDeleteParams{ID: "o1"})), tangram.CodeConfirmationRequired)
	equal(t, tangram.CodeOf(c.Orders.Create(t.Context(), tangram.WithPolicy(tangram.Policy{}))), tangram.CodePolicyDenied)
	equal(t, s.Count(), 0)
	check(t, c.Orders.Create(t.Context()))
	equal(t, s.Last().Line, "POST /orders")
}
