package vendors

import (
	"net/url"
	"reflect"
	"testing"

	"example.test/clients/github"
	"example.test/clients/github/tangram"
	"example.test/clients/server"
	"example.test/clients/stripe"
)

func at(s *server.Server, permitted ...tangram.Action) []tangram.Option {
	return []tangram.Option{tangram.WithBaseURL(s.URL), tangram.WithToken("secret"), tangram.WithPolicy(tangram.Permit(permitted...))}
}

func TestListIssues(t *testing.T) {
	s := server.JSON(t, `[{"number":7,"title":"Slow","user":{"login":"octocat"},"closed_at":null,"labels":["a",{"name":"b"}]}]`)
	issues, err := github.NewClient(at(s)...).Issues.ListForRepo(t.Context(), github.IssuesListForRepoParams{
		Owner: "acme", Repo: "site", State: github.IssuesListForRepoStateClosed, PerPage: tangram.Ptr[int64](5),
	})
	if err != nil {
		t.Fatal(err)
	}
	if got := s.Last(); got.Line != "GET /repos/acme/site/issues?state=closed&per_page=5" || got.Authorization != "Bearer secret" {
		t.Errorf("sent %+v", got)
	}
	i := issues[0]
	if i.Number != 7 || i.User.Login != "octocat" || i.ClosedAt != nil || *i.Labels[0].String != "a" || *i.Labels[1].Object.Name != "b" {
		t.Errorf("got %+v", i)
	}
}

func TestCreateIssue(t *testing.T) {
	s := server.New(t, 201, "application/json", `{"number":8}`)
	params := github.IssuesCreateParams{
		Owner: "acme", Repo: "site", Title: github.IssuesCreateTitle{String: tangram.Ptr("Slow")},
		Assignee: tangram.Null[string](), Labels: []github.IssuesCreateLabelsItem{{String: tangram.Ptr("bug")}},
	}
	if _, err := github.NewClient(at(s)...).Issues.Create(t.Context(), params); err == nil || s.Count() > 0 {
		t.Fatalf("a call that was not permitted gave %v and sent %d requests", err, s.Count())
	}
	issue, err := github.NewClient(at(s, github.ActionIssuesCreate)...).Issues.Create(t.Context(), params)
	if err != nil || issue.Number != 8 {
		t.Fatalf("got %+v, %v", issue, err)
	}
	if got := s.Last(); got.Line != "POST /repos/acme/site/issues" || got.Body != `{"title":"Slow","assignee":null,"labels":["bug"]}` {
		t.Errorf("sent %+v", got)
	}
}

func TestCreateCustomer(t *testing.T) {
	s := server.JSON(t, `{"id":"cus_1","object":"customer","address":{"city":"Köln"},"default_source":"card_1"}`)
	customer, err := stripe.NewClient(at(s, stripe.ActionCustomersCreate)...).Customers.Create(t.Context(), stripe.CustomersCreateParams{
		Address:   tangram.Set(stripe.CustomersCreateAddress{City: tangram.Ptr("Köln")}),
		Metadata:  tangram.Set(map[string]string{"plan": "a&b"}),
		Shipping:  tangram.Clear[stripe.CustomersCreateShipping](),
		TaxIDData: []stripe.CustomersCreateTaxIDDataItem{{Type: stripe.CustomersCreateTaxIDDataItemTypeEuVat, Value: "DE1"}},
	})
	if err != nil {
		t.Fatal(err)
	}
	sent := s.Last()
	form, _ := url.ParseQuery(sent.Body)
	want := url.Values{
		"address[city]": {"Köln"}, "metadata[plan]": {"a&b"}, "shipping": {""},
		"tax_id_data[0][type]": {"eu_vat"}, "tax_id_data[0][value]": {"DE1"},
	}
	if sent.Line != "POST /v1/customers" || sent.ContentType != "application/x-www-form-urlencoded" || !reflect.DeepEqual(form, want) {
		t.Errorf("sent %+v", sent)
	}
	address, _ := customer.Address.Get()
	source, _ := customer.DefaultSource.Get()
	if city, _ := address.City.Get(); customer.ID != "cus_1" || city != "Köln" || *source.String != "card_1" {
		t.Errorf("got %+v", customer)
	}
}

func TestGitHubPagesByLink(t *testing.T) {
	// This operation declares no Link header, and wraps its items in an object.
	s := server.Pages(t, map[string]server.Page{
		"/search/issues?q=slow&page=1": {Body: `{"total_count":2,"items":[{"number":1}]}`, Next: "/search/issues?q=slow&page=2"},
		"/search/issues?q=slow&page=2": {Body: `{"total_count":2,"items":[{"number":2}]}`},
	})
	var numbers []int64
	for issue, err := range github.NewClient(at(s)...).Search.IssuesAndPullRequestsAll(t.Context(), github.SearchIssuesAndPullRequestsParams{Q: "slow"}) {
		if err != nil {
			t.Fatal(err)
		}
		numbers = append(numbers, issue.Number)
	}
	if !reflect.DeepEqual(numbers, []int64{1, 2}) {
		t.Errorf("got %v", numbers)
	}
}

func TestStripePagesByLastID(t *testing.T) {
	s := server.Pages(t, map[string]server.Page{
		"/v1/customers":                      {Body: `{"data":[{"id":"cus_1"},{"id":"cus_2"}],"has_more":true}`},
		"/v1/customers?starting_after=cus_2": {Body: `{"data":[{"id":"cus_3"}],"has_more":false}`},
	})
	var ids []string
	for customer, err := range stripe.NewClient(at(s)...).Customers.ListAll(t.Context(), stripe.CustomersListParams{}) {
		if err != nil {
			t.Fatal(err)
		}
		ids = append(ids, customer.ID)
	}
	if !reflect.DeepEqual(ids, []string{"cus_1", "cus_2", "cus_3"}) {
		t.Errorf("got %v", ids)
	}
}
