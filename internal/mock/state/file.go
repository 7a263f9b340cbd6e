package state

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"path"
	"slices"
	"strconv"

	"github.com/tangram-gen/tangram-gen/internal/mock/fake"
	"github.com/tangram-gen/tangram-gen/internal/mock/wire"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/relation"
)

// The roles of actions on a file that belongs to an item, or to the API, and is no item itself.
const (
	upload   relation.Role = "upload"
	download relation.Role = "download"
	discard  relation.Role = "discard"
)

// addTransfer adds t if it sends or fetches a file, or deletes one that can be fetched.
func (s *Store) addTransfer(c *catalog, t ir.Target) {
	b := t.Binding
	a := &action{Member: relation.Member{Target: t}, variables: variablesOf(templateOf(b))}
	switch own := c.shaped[shapeOf(templateOf(b))]; {
	case isDownload(b):
		a.role = download
	case b.Method == http.MethodDelete && own != nil && own.Singleton:
		a.role = discard
	case b.Method != http.MethodGet && s.takesFile(b):
		a.role = upload
	default:
		return
	}
	if owner := c.shaped[ownerShape(b)]; owner.last() == len(a.variables) {
		if len(a.variables) == 0 {
			owner = nil
		}
		a.kind = c.filesOf(owner)
		a.of, c.actions[b] = a.kind, a
	}
}

// filesOf returns the kind of the files under an owner's items. Their key is the shape of their path.
func (c *catalog) filesOf(owner *kind) *kind {
	if c.files[owner] == nil {
		c.files[owner] = &kind{Collection: &relation.Collection{Name: "file"}, parent: owner, depth: owner.last(), end: owner.last() + 1, schema: anything}
	}
	return c.files[owner]
}

func (s *Store) takesFile(b *ir.Binding) bool {
	body := b.Body
	return body != nil && (body.Encoding == ir.Binary || body.Encoding == ir.Text || len(body.Uploads) > 0 ||
		body.Encoding == ir.Multipart && body.Schema != nil && len(s.Graph.FilePaths(body.Schema)) > 0)
}

func (r *request) transfer() *wire.Answer {
	address := append(slices.Clone(r.values), shapeOf(templateOf(r.Binding)))
	at := r.slotAt(r.kind, address, false)
	switch file := r.upload(); {
	case r.role == download:
		return r.download(at)
	case r.role == discard && at.holds():
		r.remove(at, true)
	case r.role == upload && file != nil:
		it := item{file: file, keys: address[r.kind.depth:]}.sealed()
		need := it.size + addressCost(address)
		if at.holds() {
			need = it.size - at.item.size
		}
		if refusal := r.reserve(need); refusal != nil {
			return refusal
		}
		r.put(r.slotAt(r.kind, address, true), it)
	}
	return nil
}

// download answers with the file that was sent to the same path, or else beside it, or else with its owner.
func (r *request) download(at *slot) *wire.Answer {
	owner, beside := r.slotAt(r.kind.parent, r.values, false), r.shelfAt(r.kind, r.values, false).held()
	isContent := among(fake.Fold(path.Base(r.Binding.Path)), "download content contents raw file data media blob binary")
	switch k := r.kind.parent; {
	case at.holds():
		return &wire.Answer{File: at.item.file}
	case at != nil && at.gone:
		return r.notFound()
	case isContent && len(beside) > 0:
		return &wire.Answer{File: beside[len(beside)-1].item.file}
	case owner.holds() && owner.item.file != nil:
		return &wire.Answer{File: owner.item.file}
	case !owner.holds() && k != nil && k.closed && slices.ContainsFunc(k.Creates, func(m relation.Member) bool { return r.takesFile(m.Binding) }):
		return r.notFound()
	}
	return nil
}

// upload returns the first file in the request, or nil.
func (r *request) upload() *wire.File {
	if text, isText := r.call.Body.(string); isText && r.Binding.Body.Encoding == ir.Text {
		return &wire.File{ContentType: cmp.Or(wire.MediaType(r.call.Request.Header.Get("Content-Type")), "text/plain") + "; charset=utf-8", Data: []byte(text)}
	}
	return firstFile(r.call.Body)
}

func firstFile(value any) (file *wire.File) {
	switch value := value.(type) {
	case *wire.File:
		return value
	case []any:
		for _, inner := range value {
			file = cmp.Or(file, firstFile(inner))
		}
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			file = cmp.Or(file, firstFile(value[name]))
		}
	}
	return file
}

// withoutFiles returns a value with the name of each file in its place.
func withoutFiles(value any) any {
	switch value := value.(type) {
	case *wire.File:
		return value.Name
	case []any:
		items := make([]any, len(value))
		for i, inner := range value {
			items[i] = withoutFiles(inner)
		}
		return items
	case map[string]any:
		members := make(map[string]any, len(value))
		for name, inner := range value {
			members[name] = withoutFiles(inner)
		}
		return members
	}
	return value
}

// describe returns the fields in which an item tells of its file.
func (r *request) describe(file *wire.File) map[string]any {
	f, members := r.formsOf(r.kind.schema)[0], map[string]any{}
	for names, value := range map[string]any{
		"filename originalfilename name":                     file.Name,
		"contenttype mimetype mediatype":                     file.ContentType,
		"size bytes sizebytes filesize contentlength length": json.Number(strconv.Itoa(len(file.Data))),
	} {
		if name := f.first(names); name != "" && value != "" {
			members[name] = value
		}
	}
	return members
}
