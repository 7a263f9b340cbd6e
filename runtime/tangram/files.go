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
		if value := valueAt(x.input, place); value != nil {
			opened, err := x.open(value)
			if err != nil {
				failures = append(failures, Failure{formatPath(place[0]), "encoding", "names a file that cannot be read: " + err.Error()})
			}
			x.input = withValueAt(x.input, place, opened).(*object)
		}
	}
	if failures != nil {
		return x.invalid(failures...)
	}
	return nil
}

// filePlaces returns the paths in the input at which a file may stand.
func (x *exchange) filePlaces(spec *bodySpec) (places [][]string) {
	for _, in := range x.entry.Inputs {
		switch {
		case in.In == inField && slices.Contains(spec.Files, in.Wire):
			places = append(places, x.inputPath([]string{in.Name}))
		case in.In == inBody && (spec.Encoding == "binary" || spec.Encoding == "text"):
			places = append(places, []string{in.Name})
		case in.In == inBody:
			for _, field := range spec.Files {
				places = append(places, []string{in.Name, field})
			}
		}
	}
	return places
}

func (x *exchange) open(value any) (_ any, err error) {
	if items, ok := value.([]any); ok {
		items = slices.Clone(items)
		for i := 0; i < len(items) && err == nil; i++ {
			items[i], err = x.open(items[i])
		}
		return items, err
	}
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
