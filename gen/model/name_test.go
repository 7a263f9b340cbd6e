package model_test

import (
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/gen/model"
)

func TestASuffixIsNotDoubled(t *testing.T) {
	iterator := func(action string) model.Name {
		return model.Name{Parts: []string{action, "all"}, Kind: "items", Rank: model.Anonymous, Instead: []string{"items", "each"}}
	}
	for want, names := range map[string][]model.Name{
		"get_all_items install_all get_all_orgs_all": {iterator("GetAll"), iterator("Install"), iterator("GetAllOrgs")},
		"list_all list_all_each list_all_items":      append(fields("ListAll"), iterator("ListAll"), iterator("List")),
		"get_all_all":                                fields("GetAllAll"),
	} {
		if got := strings.Join(model.NewScope(snake).Settle(names), " "); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
