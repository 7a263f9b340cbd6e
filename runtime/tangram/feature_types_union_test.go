package tangram

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"time"
)

type codecMixed struct {
	Time    *time.Time            `tangram:"variant"`
	Text    *string               `tangram:"variant"`
	Mode    *string               `tangram:"variant" enum:"[\"auto\",\"a,b\"]"`
	Number  *float64              `tangram:"variant"`
	Integer *int64                `tangram:"variant"`
	Level   *int64                `tangram:"variant" enum:"1,2"`
	Card    *codecCard            `tangram:"variant"`
	Invoice *codecInvoice         `tangram:"variant"`
	Dated   *struct{ Days bool }  `tangram:"variant"`
	Counted *struct{ Days int64 } `tangram:"variant"`
	Counts  map[string]int64      `tangram:"variant"`
	Cards   []codecCard           `tangram:"variant"`
	Bills   []*codecInvoice       `tangram:"variant"`
	Unknown json.RawMessage       `tangram:"unknown"`
}

type codecTree struct {
	Left    []codecTree     `tangram:"variant"`
	Right   []*codecTree    `tangram:"variant"`
	Payment *codecPayment   `tangram:"variant"`
	Mode    *string         `tangram:"variant" enum:"auto"`
	Self    *codecTree      `tangram:"variant"`
	Unknown json.RawMessage `tangram:"unknown"`
}

func checkVariants[T any](t *testing.T, cases map[string]string) {
	t.Helper()
	for in, want := range cases {
		v := reflect.ValueOf(mustUnmarshal[T](t, in))
		var set []string
		for i := range v.NumField() {
			if !v.Field(i).IsZero() {
				set = append(set, v.Type().Field(i).Name)
			}
		}
		if got := strings.Join(set, "+"); got != want {
			t.Errorf("%s: got %s, want %s", in, got, want)
		}
	}
}

func TestUnionByTag(t *testing.T) {
	checkVariants[codecPayment](t, map[string]string{
		`{"days":1,"type":"card"}`:      "Card",
		`{"type":"bill","last4":"1"}`:   "Invoice",
		`{"type":"card","type":"bill"}`: "Invoice",
		`{"type":"cash","days":1}`:      "Unknown",
		`{"days":1}`:                    "Unknown",
		`{"type":null,"last4":"1"}`:     "Unknown",
		`["a"]`:                         "Names",
		`null`:                          "Unknown",
	})
}

func TestUnionByBestMatch(t *testing.T) {
	checkVariants[codecMixed](t, map[string]string{
		`"2024-01-02"`:          "Time",
		`"other"`:               "Text",
		`"auto"`:                "Mode",
		`"a,b"`:                 "Mode",
		`1.5`:                   "Number",
		`1e30`:                  "Number",
		`3.0`:                   "Integer",
		`2.0`:                   "Level",
		`{"type":"x"}`:          "Card",
		`{"type":"x","days":1}`: "Invoice",
		`{"days":1}`:            "Invoice",
		`{"Days":1}`:            "Counted",
		`{"new":1}`:             "Counts",
		`{"new":"x"}`:           "Unknown",
		`[]`:                    "Cards",
		`[{"days":1}]`:          "Bills",
		`[{"type":"x"},null]`:   "Bills",
		`[{"days":1},2]`:        "Unknown",
		`true`:                  "Unknown",
	})
}

func TestNestedUnionsAreJudgedOnce(t *testing.T) {
	deep := func(leaf string) string { return strings.Repeat("[", 200) + leaf + strings.Repeat("]", 200) }
	checkVariants[codecTree](t, map[string]string{
		deep(`"auto"`):    "Left",
		deep(`false`):     "Unknown",
		`{"type":"card"}`: "Payment",
		`"unlisted"`:      "Mode",
	})
}
