package connect

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/theory/jsonpath"
	"golang.org/x/oauth2"
)

// A grant is all that a flow has learnt.
type grant struct {
	callback url.Values
	token    *oauth2.Token
	session  *session // holds the token response
}

type tenantFinder func(context.Context, grant) (string, error)

// tenantFinder fails before the user is asked for anything, if the source cannot work.
func (p Provider) tenantFinder(given string) (tenantFinder, error) {
	source := p.Tenant
	switch {
	case given != "" || source == nil || source.Kind == "RequiredAtInstall":
		return func(context.Context, grant) (string, error) { return given, nil }, nil
	case source.Kind == "CallbackParam":
		return func(_ context.Context, g grant) (string, error) {
			if g.callback.Get(source.Name) == "" {
				return "", fmt.Errorf("the callback has no %s", source.Name)
			}
			return g.callback.Get(source.Name), nil
		}, nil
	}
	query, err := fillSettings(source.JSONPath, p.Setting)
	if err != nil {
		return nil, err
	}
	if !strings.HasPrefix(query, "$") {
		query = "$." + query
	}
	path, err := jsonpath.Parse(query)
	if err != nil {
		return nil, fmt.Errorf("the tenant's jsonPath cannot be read: %w; correct it in api/spec.pkl, or give --tenant", err)
	}
	return func(ctx context.Context, g grant) (string, error) {
		if source.Kind == "UserInfo" {
			if err := g.fetch(ctx, source.URL); err != nil {
				return "", err
			}
		}
		return firstAt(path, g.session.body)
	}, nil
}

// fetch leaves the response's body in the session.
func (g grant) fetch(ctx context.Context, address string) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	req.Header.Set("Authorization", "Bearer "+g.token.AccessToken)
	resp, err := g.session.client().Do(req)
	if err != nil {
		return err
	}
	if _ = resp.Body.Close(); resp.StatusCode/100 != 2 {
		return fmt.Errorf("%s answered %d", address, resp.StatusCode)
	}
	return nil
}

func firstAt(path *jsonpath.Path, body []byte) (string, error) {
	var document any
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.UseNumber()
	_ = decoder.Decode(&document) // what is not JSON has nothing at the path
	for _, node := range path.Select(document) {
		switch node.(type) {
		case string, json.Number:
			if text := fmt.Sprint(node); text != "" {
				return text, nil
			}
		}
	}
	return "", fmt.Errorf("the vendor's answer has nothing at %s", path)
}
