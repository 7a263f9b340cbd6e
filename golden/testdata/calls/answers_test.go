package calls

import (
	"encoding/json"
	"fmt"
	"testing"

	"example.test/clients/answers"
	"example.test/clients/awkward/tangram"
	"example.test/clients/server"
)

func TestDecimalsNullMapsAndUndeclaredContent(t *testing.T) {
	s := server.New(t, 201, "application/json", `{"id":"b1"}`)
	params := answers.BillsCreateParams{Total: "98765432109876543.210", Notes: []map[string]string{nil, {}}}
	made, err := answers.NewClient(at(s)...).Bills.Create(t.Context(), params)
	check(t, err)
	equal(t, s.Last().Body, `{"total":98765432109876543.210,"notes":[null,{}]}`)
	equal(t, string(made), `{"id":"b1"}`)
}

func TestADocumentBesideJSON(t *testing.T) {
	bill, err := answers.NewClient(at(server.JSON(t, `{"total":0.10}`))...).Bills.Get(t.Context())
	check(t, err)
	equal(t, bill.JSON.Total, "0.10")
	bill, err = answers.NewClient(at(server.New(t, 200, "application/pdf", "%PDF"))...).Bills.Get(t.Context(), tangram.WithAccept("application/pdf"))
	check(t, err)
	equal(t, bill.Kind, tangram.KindBinary)
	equal(t, string(bill.Body), "%PDF")
}

func TestNullDeepInAMergePatch(t *testing.T) {
	s := server.New(t, 204, "", "")
	check(t, answers.NewClient(at(s)...).Bills.Update(t.Context(), answers.BillsUpdateParams{
		Payer: tangram.Value(answers.Payer{Extra: map[string]json.RawMessage{"phone": nil}}),
		Terms: tangram.Value(answers.BillsUpdateTerms{Days: tangram.Null[int64]()}),
	}))
	equal(t, s.Last().Body, `{"payer":{"phone":null},"terms":{"days":null}}`)
}

func TestAGatewayStream(t *testing.T) {
	s := server.JSON(t, `{"result":{"total":1}}`+"\n"+`{"error":{"message":"closing"}}`+"\n")
	var seen []string
	for bill, err := range answers.NewClient(at(s)...).Bills.Watch(t.Context()) {
		if err != nil {
			seen = append(seen, tangram.CodeOf(err))
		} else {
			seen = append(seen, bill.Total.String())
		}
	}
	equal(t, fmt.Sprint(seen), "[1 upstream_failed]")
}
