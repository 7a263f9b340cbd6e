package words

import (
	"strings"
	"testing"
)

func TestSplit(t *testing.T) {
	for name, want := range map[string]string{
		"getHTTPHeaders":   "get http headers",
		"get_http-headers": "get http headers",
		"userIDs":          "user ids",
		"IPv6Address":      "ipv6 address",
		"APIVersions":      "api versions",
		"AWSUser":          "aws user",
		"coreV1Pod":        "core v1 pod",
		"добавитьКнигу":    "добавить книгу",
		"查询图书":             "查询图书",
		"a\xffb":           "a b",
		" _-":              "",
	} {
		if got := strings.Join(Split(name), " "); got != want {
			t.Errorf("Split(%q) = %q, want %q", name, got, want)
		}
	}
}

func TestPascal(t *testing.T) {
	if got := Pascal([]string{"get", "", "книгу", "2fa"}); got != "GetКнигу2fa" {
		t.Errorf("got %q", got)
	}
}
