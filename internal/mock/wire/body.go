package wire

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime"
	"mime/multipart"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/internal/mock/fake"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// MediaType returns a content type without its parameters, in lower case.
func MediaType(contentType string) string {
	mediaType, _, _ := strings.Cut(contentType, ";")
	return strings.ToLower(strings.TrimSpace(mediaType))
}

func isJSONType(contentType string) bool { return strings.Contains(MediaType(contentType), "json") }

func (d *decoder) fail(code, format string, args ...any) {
	d.Failures = append(d.Failures, tangram.Failure{Path: "$", Code: code, Message: fmt.Sprintf(format, args...)})
}

// body reads the body, and spreads it over the inputs.
func (d *decoder) body(data []byte) {
	spec, contentType := d.Binding.Body, d.Request.Header.Get("Content-Type")
	for _, in := range d.Binding.Inputs {
		if in.In == ir.InContentType {
			d.Input[in.Name] = d.chosenType(in, contentType)
		}
	}
	isEmpty := len(data) == 0 && (contentType == "" || spec != nil && !spec.Required || isJSONType(contentType) && spec != nil && spec.Encoding == ir.JSON)
	if spec == nil || isEmpty {
		return
	}
	value, err := d.parse(spec, cmp.Or(contentType, spec.ContentType), data)
	switch {
	case errors.Is(err, errMediaType):
		d.fail(CodeMediaType, "has a body of %s; send %s", MediaType(contentType), spec.ContentType)
	case err != nil:
		d.fail(CodeEncoding, "has a body that cannot be read: %v", err)
	case spec.Flat:
		d.spread(value, spec)
	default:
		d.Body = value
		for _, in := range d.Binding.Inputs {
			if in.In == ir.InBody {
				d.Input[in.Name] = value
			}
		}
	}
}

// chosenType returns a content type as the input that chooses one spells it.
func (d *decoder) chosenType(in *ir.Input, contentType string) string {
	contentType = cmp.Or(contentType, d.Binding.Body.ContentType)
	for _, choice := range d.g.Resolve(in.Schema).Enum {
		if text, _ := choice.Text(); text == contentType || MediaType(text) == MediaType(contentType) && !d.faker.FitsRequest(in.Schema, contentType) {
			return text
		}
	}
	return contentType
}

var errMediaType = errors.New("another media type")

// parse goes by the request's own type, since the graph keeps only one of those that an operation takes.
func (d *decoder) parse(spec *ir.Body, contentType string, data []byte) (any, error) {
	mediaType := MediaType(contentType)
	_, parameters, _ := mime.ParseMediaType(contentType) // a type that cannot be parsed has none
	if spec.Encoding == ir.Binary {
		return &File{ContentType: contentType, Data: data}, nil
	} else if strings.HasPrefix(mediaType, "multipart/") && spec.Encoding != ir.Text {
		parts, err := readParts(data, parameters["boundary"])
		return d.form(parts, spec.Schema, spec.Fields), err
	}
	isDeclared := mediaType == MediaType(spec.ContentType) || strings.ContainsAny(spec.ContentType, "*,") || d.choosesType()
	switch text := tangram.DecodeText(data, contentType); {
	case spec.Encoding == ir.Text:
		return text, nil
	case spec.Encoding == ir.XML && len(data) == 0: // an envelope without its root
		return map[string]any{}, nil
	case spec.Encoding == ir.XML && (isDeclared || ir.IsXML(mediaType)):
		converted, err := d.table().ReadXMLRequest(d.Key(), contentType, data)
		value, _ := fake.Decode(converted)
		return value, err
	case isJSONType(mediaType), isDeclared && spec.Encoding == ir.JSON:
		return parseJSON(text)
	case spec.Encoding == ir.JSON && json.Valid([]byte(text)): // under another label, as curl -d gives it
		return nil, errMediaType
	case mediaType == "application/x-www-form-urlencoded", isDeclared && spec.Encoding == ir.Form:
		if d.g.Resolve(spec.Schema).Kind == ir.String {
			return text, nil
		}
		return d.form(fieldsOf(parsePairs(text)), spec.Schema, spec.Fields), nil
	}
	return nil, errMediaType
}

func (d *decoder) choosesType() bool {
	return slices.ContainsFunc(d.Binding.Inputs, func(in *ir.Input) bool { return in.In == ir.InContentType })
}

func parseJSON(text string) (any, error) {
	if value, ok := fake.Decode(text); ok {
		return value, nil
	}
	return nil, fmt.Errorf("it is not JSON: %w", json.Unmarshal([]byte(text), new(json.RawMessage)))
}

func readParts(data []byte, boundary string) (fields, error) {
	const mostParts = 10_000
	f, parts := fields{}, multipart.NewReader(bytes.NewReader(data), boundary)
	for range mostParts {
		part, err := parts.NextPart()
		if errors.Is(err, io.EOF) && bytes.Contains(data, []byte("--"+boundary+"--")) {
			return f, nil
		} else if errors.Is(err, io.EOF) {
			return f, errors.New("it ends before its last boundary")
		} else if err != nil {
			return f, err
		}
		content, err := io.ReadAll(part)
		if err != nil {
			return f, err
		}
		name, contentType := unescape(part.FormName()), part.Header.Get("Content-Type")
		var raw any = string(content)
		if part.FileName() != "" {
			raw = &File{Name: unescape(part.FileName()), ContentType: contentType, Data: content}
		} else if isJSONType(contentType) {
			raw = jsonOrText(string(content))
		}
		f[name] = append(f[name], raw)
	}
	return f, fmt.Errorf("it has more than %d parts", mostParts)
}

// wholeBody is the input that adds to a flattened body.
const wholeBody = "body"

// spread gives each member of a flattened body to its input.
func (d *decoder) spread(value any, spec *ir.Body) {
	members, isObject := value.(map[string]any)
	if !isObject {
		d.fail("type", "has a body that must be an object")
		return
	}
	for _, name := range d.credentials(ir.InField) {
		delete(members, name)
	}
	d.Body = members
	others := maps.Clone(members)
	for _, in := range d.Binding.Inputs {
		if member, given := members[in.Wire]; given && in.In == ir.InField {
			d.Input[in.Name] = member
			delete(others, in.Wire)
		}
	}
	shape := d.g.Resolve(spec.Schema)
	switch closed := shape.AdditionalProperties != nil && shape.AdditionalProperties.Kind == ir.Never; {
	case d.Binding.Input(wholeBody) == nil && (len(others) > 0 || len(members) == 0 && !spec.Required):
		d.Input[wholeBody] = others
	case closed: // an input has that name, so the validator cannot be given the others
		for _, name := range slices.Sorted(maps.Keys(others)) {
			if shape.Property(name) == nil && !slices.Contains(d.Binding.ReadOnly, name) {
				d.fail("additionalProperties", "has the unknown property %q", name)
			}
		}
	}
}
