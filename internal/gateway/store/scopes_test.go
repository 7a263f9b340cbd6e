package store

import (
	"encoding/json"
	"reflect"
	"testing"

	"github.com/tangram-gen/tangram-gen/ir"
)

func TestAnOlderReplicaCannotReadTermsWithScopes(t *testing.T) {
	for _, scopes := range [][]ir.Scope{nil, {{Hide: []string{"email"}}}} {
		terms := Terms{GrantedBy: "operator", Grant: ir.Grant{Scopes: scopes, Rules: ir.Rules{}}}
		var older struct{ GrantedBy string }
		if err := json.Unmarshal(encodeTerms(terms), &older); (err != nil) != (scopes != nil) {
			t.Errorf("with the scopes %v, an older replica gets %v", scopes, err)
		}
		var read Terms
		if err := (termsColumn{&read}).Scan(encodeTerms(terms)); err != nil || !reflect.DeepEqual(read, terms) {
			t.Errorf("read %+v, %v", read, err)
		}
	}
}
