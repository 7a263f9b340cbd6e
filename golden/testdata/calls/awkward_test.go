package calls

import (
	"encoding/json"
	"testing"

	"example.test/clients/awkward"
	"example.test/clients/awkward/tangram"
	"example.test/clients/server"
	"example.test/clients/shapes"
)

func TestAwkwardNamesKeepTheirSpellingOnTheWire(t *testing.T) {
	const body = "{\"id\":1,\"ID\":\"two\",\"extra\":\"x\",\"+1\":3,\"-\":4,\"\":5,\"a\\\"`b\":6,\"潮位\":1.5}"
	s := server.JSON(t, body)
	c := awkward.NewClient(at(s)...)
	got, err := c.ClientResource.ListTides(t.Context(), awkward.ClientListTidesParamsInput{
		PortDashID: "a", PortID: tangram.Ptr("b"), DollarTop: tangram.Ptr[int64](1), Top: tangram.Ptr[int64](2),
		Days: []string{"mon", "tue"}, Height: tangram.Ptr(0.5), HeightGte: tangram.Ptr(0.0), LowHigh: tangram.Ptr(false),
		Sort: tangram.Ptr(awkward.ClientListTidesSortMinusTime),
	})
	check(t, err)
	equal(t, s.Last().Line, "GET /ports/a/tides?port_id=b&%24top=1&top=2&days%5B%5D=mon&days%5B%5D=tue"+
		"&height=0.5&height%3E%3D=0&low%2Chigh=false&sort=-time")
	sendsTheSame(t, s, c.Client, awkward.ActionClientListTides, `{"port-id":"a","port_id":"b","$top":1,"top":2,
		"days[]":["mon","tue"],"height":0.5,"height>=":0,"low,high":false,"sort":"-time"}`)

	equal(t, [...]int64{*got.ID, *got.Plus1, *got.Minus, *got.Empty, *got.AB}, [...]int64{1, 3, 4, 5, 6})
	equal(t, *got.IDUpper+*got.ExtraField, "twox")
	equal(t, got.X潮位, awkward.Client潮位1_5)
	again, err := json.Marshal(got)
	check(t, err)
	equal(t, string(again), body)
}

func TestRecursiveAndOpenShapes(t *testing.T) {
	s := server.JSON(t, `{"owner":{"home":{"labels":["a",null]},"quota":5},"labels":null,"outline":[[],[[]]]}`)
	c := shapes.NewClient(at(s)...)
	onDisk := map[string]json.RawMessage{"disk": []byte(`"c"`)}
	folder, err := c.Folders.Save(t.Context(), shapes.FoldersSaveParams{Body: onDisk})
	check(t, err)
	equal(t, s.Last().Body, `{"disk":"c"}`)
	equal(t, folder.Owner.Extra["quota"], 5)
	equal(t, *folder.Owner.Home.Labels[0], "a")
	equal(t, folder.Owner.Home.Labels[1], nil)

	if _, err := c.Folders.Save(t.Context(), shapes.FoldersSaveParams{Folder: folder, Body: onDisk}); err == nil {
		t.Error("a fetched folder was sent back with a password that nobody set")
	}
	folder.Password = tangram.Ptr("p")
	_, err = c.Folders.Save(t.Context(), shapes.FoldersSaveParams{Folder: folder, Body: onDisk})
	check(t, err)
	equal(t, s.Last().Body, `{"folder":{"owner":{"quota":5},"labels":null,"password":"p","outline":[[],[[]]]},"disk":"c"}`)
}
