package probe

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/tangram-gen/tangram-gen/internal/atomicfile"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// differences returns the actions that make one node of another, which is of the same kind.
func differences(path []string, before, after *tree.Node) (actions []tree.Node) {
	act := func(target string, how tree.Node) { actions = append(actions, object("", text("target", target), how)) }
	update := object("update")
	for m := range before.Members() {
		if after.Get(m.Key) == nil {
			act(jsonPath(append(path, m.Key)), yes("remove"))
		}
	}
	for i := range after.Items {
		m, old, step := &after.Items[i], before.Get(after.Items[i].Key), after.Items[i].Key
		if after.Kind == tree.Array {
			old, step = &before.Items[i], indexMark+strconv.Itoa(i)
		}
		inner := append(slices.Clip(path), step)
		switch {
		case old == nil:
			update.Items = append(update.Items, *m)
		case same(old, m):
		case old.Kind == tree.Object && m.Kind == tree.Object, isListOfObjects(old) && isListOfObjects(m) && old.Len() == m.Len():
			actions = append(actions, differences(inner, old, m)...)
		case old.Kind < tree.Array && m.Kind < tree.Array:
			update.Items = append(update.Items, *m)
		case old.Kind == tree.Array && m.Kind == tree.Array && m.Len() > old.Len() && sameItems(old.Items, m.Items[:old.Len()]):
			update.Items = append(update.Items, list(m.Key, m.Items[old.Len():]...))
		case m.Key == "required" && old.Kind == tree.Array:
			for _, name := range old.Items {
				if !slices.ContainsFunc(m.Items, func(kept tree.Node) bool { return kept.Text == name.Text }) {
					act(jsonPath(inner)+"[?@ == "+quote(name.Text)+"]", yes("remove"))
				}
			}
		default:
			act(jsonPath(inner), yes("remove"))
			update.Items = append(update.Items, *m)
		}
	}
	if update.Len() > 0 {
		act(jsonPath(path), update.Clone())
	}
	return actions
}

func isListOfObjects(n *tree.Node) bool {
	return n.Kind == tree.Array && !slices.ContainsFunc(n.Items, func(item tree.Node) bool { return item.Kind != tree.Object })
}

func same(a, b *tree.Node) bool {
	return a.Key == b.Key && a.Kind == b.Kind && a.Text == b.Text && sameItems(a.Items, b.Items)
}

func sameItems(a, b []tree.Node) bool {
	return slices.EqualFunc(a, b, func(x, y tree.Node) bool { return same(&x, &y) })
}

// indexMark starts a step that is an index, and not a key.
const indexMark = "\xff"

var plainKey = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`) })

func jsonPath(steps []string) string {
	path := "$"
	for _, step := range steps {
		if index, ok := strings.CutPrefix(step, indexMark); ok {
			path += "[" + index + "]"
		} else if plainKey().MatchString(step) {
			path += "." + step
		} else {
			path += "[" + quote(step) + "]"
		}
	}
	return path
}

// quote writes a string of JSONPath, which takes JSON's too.
func quote(name string) string {
	if quoted := string(ir.ValueOf(name)); strings.ContainsAny(quoted, `'\`) {
		return quoted
	}
	return "'" + name + "'"
}

// hashKey is the member by which an overlay is known to be a probe's, and unchanged.
const hashKey = "x-tangram-probe"

func overlayOf(actions []tree.Node) *tree.Node {
	overlay := object("", text("overlay", "1.1.0"), object("info", text("title", "Repairs by tangram-gen probe"), text("version", "1")), list("actions", actions...))
	overlay.Items = slices.Insert(overlay.Items, 2, text(hashKey, hashOf(&overlay)))
	return &overlay
}

func hashOf(overlay *tree.Node) string {
	rest := overlay.Without(hashKey)
	return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(rest.JSON())))
}

// A Fix is the file that takes the repairs.
type Fix struct {
	path string
	kept []tree.Node
}

// OpenFix fails unless path is free, or is an overlay that a probe wrote and nobody has changed.
// If it is the last of the source's overlays, its actions are kept, since the probe will not see what they repair.
func OpenFix(path string, overlays []string) (*Fix, error) {
	f := &Fix{path: path}
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		if _, err := os.Stat(filepath.Dir(path)); err != nil {
			return nil, fmt.Errorf("%w; give --fix a file in a folder that exists", err)
		}
		return f, nil
	}
	if err != nil || !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file; give --fix another", path)
	}
	if info.Size() == 0 {
		return f, nil
	}
	data, _ := tree.ReadFile(path) // what cannot be read is not ours
	file, _ := tree.Parse(path, data)
	if file == nil || file.Root.Get(hashKey).Str() != hashOf(file.Root) {
		return nil, fmt.Errorf("%s was not written by probe, or has been changed since; give --fix another file", path)
	}
	switch i := slices.IndexFunc(overlays, func(overlay string) bool {
		other, err := os.Stat(overlay)
		return err == nil && os.SameFile(info, other)
	}); {
	case i >= 0 && i < len(overlays)-1:
		return nil, fmt.Errorf("%s is applied before another overlay; make it the last, or give --fix another file", path)
	case i >= 0:
		f.kept = file.Root.Get("actions").Items
	}
	return f, nil
}

// Write saves the overlay: as JSON if the file's name says so, and otherwise as YAML.
func (f *Fix) Write(repairs []tree.Node) error {
	overlay := overlayOf(slices.Concat(f.kept, repairs))
	var out bytes.Buffer
	var err error
	if strings.EqualFold(filepath.Ext(f.path), ".json") {
		err = json.Indent(&out, []byte(overlay.JSON()+"\n"), "", "  ")
	} else {
		encoder := yaml.NewEncoder(&out)
		encoder.SetIndent(2)
		err = errors.Join(encoder.Encode(yamlOf(overlay)), encoder.Close())
	}
	if err != nil {
		return err
	}
	return atomicfile.Write(f.path, out.Bytes(), 0o644)
}

func yamlOf(n *tree.Node) *yaml.Node {
	y := &yaml.Node{Kind: yaml.ScalarNode, Value: string(n.JSON())}
	switch n.Kind {
	case tree.String:
		_ = y.Encode(n.Text) // never fails for a string
	case tree.Array:
		y = &yaml.Node{Kind: yaml.SequenceNode}
	case tree.Object:
		y = &yaml.Node{Kind: yaml.MappingNode}
	}
	for i := range n.Items {
		if key := text("", n.Items[i].Key); n.Kind == tree.Object {
			y.Content = append(y.Content, yamlOf(&key))
		}
		y.Content = append(y.Content, yamlOf(&n.Items[i]))
	}
	return y
}
