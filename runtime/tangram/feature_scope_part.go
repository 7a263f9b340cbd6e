package tangram

import (
	"io"
	"net/http"
	"net/url"
)

// An enforcer holds the steps that pins, rules and hidden fields add to a call. It comes
// with the scopes, from an option or as a part, so a program that can have none links none of it.
type enforcer struct {
	parse         func(text []byte) ([]*scope, error)
	check         func(operation) error
	dropUnsetPins func(*call)
	prepare       func(c *call, prepare func(*call) error) error
	judgeLink     func(c *call, method string, to *url.URL) (*ScopeError, error)
	hideAnswer    func(*call, answer, error) (answer, error)
	hideDownload  func(*call, *Response, io.ReadCloser) (io.ReadCloser, error)
	hideInError   func(*call, http.Header, []byte) []byte
}

var enforcing = enforcer{parseScopes, checkScopes, dropUnsetPins, prepareInScope, judgeLink, hideAnswer, hideDownload, hideInError}

// unscoped changes nothing. Its check fails every call of a table that has scopes and lacks the part.
var unscoped = enforcer{
	check: func(op operation) error {
		_, err := op.table.ownScopes()
		return err
	},
	dropUnsetPins: func(*call) {},
	judgeLink:     func(*call, string, *url.URL) (*ScopeError, error) { return nil, nil },
	hideAnswer:    func(_ *call, a answer, err error) (answer, error) { return a, err },
	hideDownload:  func(_ *call, _ *Response, body io.ReadCloser) (io.ReadCloser, error) { return body, nil },
	hideInError:   func(_ *call, _ http.Header, body []byte) []byte { return body },
}

const scopesPart = "scopes"

// Scopes is the part that a table needs if it was generated with pins, rules or hidden fields.
var Scopes = Part{scopesPart, &enforcing}

// givenScopes are the scopes that options have added.
type givenScopes struct {
	scopes   []*scope
	enforcer *enforcer
}

func (op operation) enforcer() *enforcer {
	if !op.scoped() {
		return &unscoped
	} else if given, ok := op.scopes.(*givenScopes); ok {
		return given.enforcer
	} else if part, ok := op.table.parts[scopesPart].(*enforcer); ok {
		return part
	}
	return &unscoped
}
