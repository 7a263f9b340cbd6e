package tangram

import (
	"errors"
	"io/fs"
	"path"
	"slices"
)

// WithFiles lets an untyped input give {"file": name} wherever the operation takes a file,
// with an optional "contentType". The call opens name in fsys, streams it and closes it.
// The FS of an [os.Root] keeps names and links inside one folder.
func WithFiles(fsys fs.FS) Option {
	if fsys == nil {
		return func(c *config) { c.openFiles, c.openFile = nil, nil }
	}
	open := func(c *call, reference any) (any, error) { return openIn(fsys, c, reference) }
	return func(c *config) { c.openFiles, c.openFile = openFiles, open }
}

// openFiles puts a File in the place of each {"file": name}.
func openFiles(c *call) error {
	spec := c.entry.Body
	if spec == nil {
		return nil
	}
	var failures []Failure
	for _, place := range c.entry.filePlaces(c.input, spec) {
		value, _ := c.input.get(place[0])
		if value == nil || spec.Lines && typeOf(value) == typeArray { // a line may have a property named "file"
			continue
		}
		opened, err := openAt(c, value, place[1:])
		if err != nil {
			failures = append(failures, Failure{formatPath(place[0]), "encoding", unreadableFile + err.Error()})
		}
		c.input = withValueAt(c.input, place[:1], opened).(*object)
	}
	if failures != nil {
		return c.entry.invalid(failures...)
	}
	return nil
}

// filePlaces returns the paths in the input at which a file may stand.
func (e *entry) filePlaces(input *object, spec *bodySpec) (places [][]string) {
	inBodyAt := slices.Clone(spec.NestedFiles)
	for _, field := range spec.Files {
		inBodyAt = append(inBodyAt, []string{field})
	}
	if spec.Encoding == "binary" || spec.Encoding == "text" {
		inBodyAt = [][]string{nil}
	}
	for _, in := range e.Inputs {
		for _, path := range inBodyAt {
			switch {
			case in.In == inBody:
				places = append(places, slices.Concat([]string{in.Name}, path))
			case in.In == inField && len(path) > 0 && path[0] == in.Wire:
				places = append(places, e.inputPath(input, slices.Concat([]string{in.Name}, path[1:])))
			}
		}
	}
	return places
}

// openAt opens the files at a path in value. The path leads through every item of an array.
func openAt(c *call, value any, path []string) (_ any, err error) {
	if items, ok := value.([]any); ok {
		items = slices.Clone(items)
		for i := 0; i < len(items) && err == nil; i++ {
			items[i], err = openAt(c, items[i], path)
		}
		return items, err
	}
	if len(path) == 0 {
		return openValue(c, value)
	}
	inner := memberOf(value, path[0])
	if inner == nil {
		return value, nil
	}
	opened, err := openAt(c, inner, path[1:])
	return withValueAt(value, path[:1], opened), err
}

// openValue opens a value that names a file, and returns any other as it is.
func openValue(c *call, value any) (any, error) {
	if _, ok := memberOf(value, "file").(string); !ok || c.openFile == nil {
		return value, nil
	}
	return c.openFile(c, value)
}

func openIn(fsys fs.FS, c *call, value any) (any, error) {
	name := stringOf(memberOf(value, "file"))
	file, err := fsys.Open(path.Clean(name))
	if errors.Is(err, fs.ErrInvalid) {
		return value, errors.New("its name must be a relative path inside the folder")
	} else if err != nil {
		return value, err
	}
	c.opened = append(c.opened, file)
	if info, err := file.Stat(); err == nil && info.IsDir() {
		return value, errors.New("it is a folder")
	}
	return File{Name: path.Base(name), ContentType: stringOf(memberOf(value, "contentType")), Body: file}, nil
}

const unreadableFile = "names a file that cannot be read: "

// openParts opens the files of a multipart body that no document describes, where any part may name one.
func openParts(c *call, body any) (any, error) {
	if c.openFile == nil || c.entry.Body.Encoding != "multipart" {
		return body, nil
	}
	for _, m := range membersOf(body) {
		opened, err := openValue(c, m.value)
		if err != nil {
			return body, c.entry.unencodable(c.entry.bodyPath(c.input, m.key), unreadableFile+err.Error())
		}
		body = withValueAt(body, []string{m.key}, opened)
	}
	return body, nil
}
