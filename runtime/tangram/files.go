package tangram

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
)

// WithFiles lets an untyped input give {"file": name} wherever the operation takes a file,
// with an optional "contentType". The call opens name in fsys, streams it and closes it.
// The FS of an [os.Root] keeps names and links inside one folder.
func WithFiles(fsys fs.FS) Option {
	return func(c *config) { c.files = fsys }
}

// Download is like [Client.Call], but streams a successful response's body to w, whatever its size.
func (c *Client) Download(ctx context.Context, ref string, input json.RawMessage, w io.Writer, opts ...Option) (*Result, error) {
	x, err := c.beginUntyped(ref, input, opts)
	if err != nil {
		return nil, err
	}
	result := &Result{BindingID: x.entry.ID, Kind: KindEmpty}
	err = x.run(ctx, func(resp *Response) (err error) {
		body := x.download(resp)
		defer func() { _ = body.Close() }()
		result.Status, result.Header = resp.Status, resp.Header
		result.Written, err = io.Copy(w, body)
		return err
	})
	if err != nil {
		return nil, err
	}
	return result, nil
}

// openFiles puts a File in the place of each {"file": name}.
func (x *exchange) openFiles() error {
	spec := x.entry.Body
	if x.files == nil && x.opener == nil || spec == nil {
		return nil
	}
	var failures []Failure
	for _, place := range x.filePlaces(spec) {
		value, _ := x.input.get(place[0])
		if value == nil || spec.Lines && typeOf(value) == typeArray { // a line may have a property named "file"
			continue
		}
		opened, err := x.openAt(value, place[1:])
		if err != nil {
			failures = append(failures, Failure{formatPath(place[0]), "encoding", "names a file that cannot be read: " + err.Error()})
		}
		x.input = withValueAt(x.input, place[:1], opened).(*object)
	}
	if failures != nil {
		return x.invalid(failures...)
	}
	return nil
}

// filePlaces returns the paths in the input at which a file may stand.
func (x *exchange) filePlaces(spec *bodySpec) (places [][]string) {
	inBodyAt := slices.Clone(spec.NestedFiles)
	for _, field := range spec.Files {
		inBodyAt = append(inBodyAt, []string{field})
	}
	if spec.Encoding == "binary" || spec.Encoding == "text" {
		inBodyAt = [][]string{nil}
	}
	for _, in := range x.entry.Inputs {
		for _, path := range inBodyAt {
			switch {
			case in.In == inBody:
				places = append(places, slices.Concat([]string{in.Name}, path))
			case in.In == inField && len(path) > 0 && path[0] == in.Wire:
				places = append(places, x.inputPath(slices.Concat([]string{in.Name}, path[1:])))
			}
		}
	}
	return places
}

// openAt opens the files at a path in value. The path leads through every item of an array.
func (x *exchange) openAt(value any, path []string) (_ any, err error) {
	if items, ok := value.([]any); ok {
		items = slices.Clone(items)
		for i := 0; i < len(items) && err == nil; i++ {
			items[i], err = x.openAt(items[i], path)
		}
		return items, err
	}
	if len(path) == 0 {
		return x.open(value)
	}
	inner := memberOf(value, path[0])
	if inner == nil {
		return value, nil
	}
	opened, err := x.openAt(inner, path[1:])
	return withValueAt(value, path[:1], opened), err
}

func (x *exchange) open(value any) (any, error) {
	name, ok := memberOf(value, "file").(string)
	if !ok {
		return value, nil
	} else if x.opener != nil {
		return x.opener(appendJSON(nil, value))
	}
	file, err := x.files.Open(path.Clean(name))
	if errors.Is(err, fs.ErrInvalid) {
		return value, errors.New("its name must be a relative path inside the folder")
	} else if err != nil {
		return value, err
	}
	x.opened = append(x.opened, file)
	if info, err := file.Stat(); err == nil && info.IsDir() {
		return value, errors.New("it is a folder")
	}
	return File{Name: path.Base(name), ContentType: stringOf(memberOf(value, "contentType")), Body: file}, nil
}

func (x *exchange) closeFiles() {
	for _, file := range x.opened {
		_ = file.Close() // it was only read
	}
}
