package gateway_test

import (
	"io"
	"net/url"
	"strings"

	"github.com/tangram-gen/tangram-gen/internal/gateway/consent"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

func testWayOut(w *world) {
	c := w.client(w.grant("agent", consent.Offer{Raw: []string{"GET /status/*"}, PermittedRaw: []string{"PUT /notes"}, Policy: permitAll.Policy}))
	do := func(code string, req tangram.Request, opts ...tangram.Option) string {
		w.Helper()
		result, err := c.Do(w.Context(), req, opts...)
		if tangram.CodeOf(err) != code {
			w.Fatalf("%+v: got %v, want %q", req, err, code)
		} else if err != nil {
			return err.Error()
		}
		return string(result.Body)
	}
	w.contains(do("policy_denied", tangram.Request{Path: "/notes"}), "--raw")
	do("invalid_input", tangram.Request{Method: "PUT", Path: "/notes", Body: strings.NewReader("a file")})
	for _, around := range []tangram.Option{
		tangram.WithoutValidation(), tangram.WithQuery("a", "1"), tangram.WithBodyField("a", 1), tangram.WithContentType("text/plain"),
	} {
		if err := w.call("policy_denied", c, "Orders.Create", "", around); err != nil {
			w.contains(err.Error(), "Client.Do")
		}
	}
	w.equal("sent", w.sent.Load(), 0)

	status := tangram.Request{Path: "/status/a%20b?v=1", Query: url.Values{"v": {"2"}}}
	w.contains(do("", status, tangram.WithQuery("w", "3")), `GET /status/a%20b?v=1\u0026v=2\u0026w=3`)
	form := tangram.Request{Method: "PUT", Path: "/notes", Body: map[string]int{"a": 1}, ContentType: "application/x-www-form-urlencoded"}
	w.contains(do("", form, tangram.WithBodyField("b", 2)), `"body":"a=1\u0026b=2"`)
	var resp *tangram.Response
	if w.call("", c, "Orders.List", "", tangram.WithRawResponse(&resp)) == nil {
		defer resp.Body.Close()
		w.contains(string(must(io.ReadAll(resp.Body))), "GET /orders")
	}
}
