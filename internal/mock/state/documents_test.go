package state_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/mock/fake"
	"github.com/tangram-gen/tangram-gen/internal/mock/state"
	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/relation"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// TestEveryCollection takes an item through its life in each collection that has a create and a read.
func TestEveryCollection(t *testing.T) {
	testenv.NeedAll(t)
	for _, document := range []string{"github", "stripe.com.json", "gitea.io.json"} {
		t.Run(document, func(t *testing.T) {
			if tried, failures := tryCollections(t, load(t, testenv.Document(t, document))); tried < 15 || len(failures)*20 > tried {
				t.Errorf("%d of %d failed:\n%v", len(failures), tried, errors.Join(failures...))
			}
		})
	}
}

func tryCollections(t *testing.T, g *ir.Graph) (tried int, failures []error) {
	l := &life{T: t, faker: fake.New(g, 1), client: clientOf(t, g, state.Options{Items: 2})}
	for _, c := range relation.Of(g).Collections() {
		if len(c.Creates) == 0 || len(c.Reads) == 0 || len(c.Keys) != 1 || c.Keys[0].Field == nil || c.Creates[0].Elsewhere {
			continue
		}
		if err := l.live(c); !errors.Is(err, errNoInput) {
			if tried++; err != nil {
				failures = append(failures, fmt.Errorf("%s: %.300v", c.Path, err))
			}
		}
	}
	return tried, failures
}

var errNoInput = errors.New("no request was made up that the client would send")

type life struct {
	*testing.T
	faker  *fake.Faker
	client *tangram.Client
	path   []any // the values of its variables so far
}

func (l *life) live(c *relation.Collection) error {
	l.path = nil
	created, err := l.call(c.Creates[0], true)
	if err != nil {
		return err
	}
	item, _ := fake.At(created, c.Creates[0].At)
	key, _ := fake.At(item, c.Keys[0].Field)
	if key == nil {
		return errNoInput
	}
	l.path = append(l.path, key)
	if _, err := l.call(c.Reads[0], false); err != nil {
		return err
	}
	if len(c.Lists) > 0 && !c.Lists[0].Elsewhere {
		if _, err := l.call(c.Lists[0], false); err != nil {
			return err
		}
	}
	for _, m := range c.Updates {
		updated, err := l.call(m, true)
		if err != nil {
			return err
		} else if item, _ := fake.At(updated, m.At); item != nil {
			if key, _ := fake.At(item, c.Keys[0].Field); key != nil {
				l.path[len(l.path)-1] = key
			}
		}
	}
	if len(c.Deletes) == 0 {
		return nil
	} else if _, err := l.call(c.Deletes[0], false); err != nil {
		return err
	}
	_, err = l.call(c.Reads[0], false)
	if refusal := new(*tangram.APIError); !errors.As(err, refusal) || (*refusal).Status != http.StatusNotFound {
		return fmt.Errorf("a read after the delete gave %w", err)
	}
	return nil
}

// call sends what is required, and with full a whole body.
func (l *life) call(m relation.Member, full bool) (any, error) {
	input, options := map[string]any{}, fake.Options{Key: m.Binding.ID, Request: true}
	var body map[string]any
	if m.Binding.Body != nil && m.Binding.Body.Flat {
		body, _ = l.faker.Value(m.Binding.Body.Schema, fake.Options{Key: m.Binding.ID, Request: true, Minimal: !full}).(map[string]any)
	}
	for _, in := range m.Binding.Inputs {
		if value, has := body[in.Wire]; has && in.In == ir.InField {
			input[in.Name] = value
		} else if in.Required || in.In == ir.InBody {
			input[in.Name] = l.faker.Value(in.Schema, options)
		}
	}
	known := maps.Clone(input)
	for i, name := range m.Variables {
		if i == len(l.path) {
			l.path = append(l.path, input[name])
		} else if known[name] = fake.Text(l.path[i]); !l.faker.FitsRequest(m.Binding.Input(name).Schema, known[name]) {
			known[name], _ = fake.Decode(fake.Text(l.path[i]))
		}
	}
	if _, err := l.client.DryRun(l.Context(), m.Binding.ID, ir.Marshal(known)); err != nil {
		return nil, errNoInput
	}
	result, err := l.client.Call(l.Context(), m.Binding.ID, ir.Marshal(known))
	if err != nil {
		return nil, err
	}
	value, _ := fake.Decode(json.RawMessage(result.Body))
	return value, nil
}

func BenchmarkIssues(b *testing.B) {
	handler := start(b, load(b, testenv.Document(b, "github")), state.Options{Items: 1000, Memory: 1 << 14})
	for name, request := range map[string]string{
		"read": "GET /repos/o/r/issues/500", "list": "GET /repos/o/r/issues?page=9", "create": `POST /repos/o/new/issues {"title":"t","labels":["bug"]}`,
	} {
		send(handler, request)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				send(handler, request)
			}
		})
	}
}
