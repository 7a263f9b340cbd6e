package format1

import (
	"bytes"
	"errors"
	"io"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// notJSON is the kind of a date or of binary data. It is rejected only if it reaches the graph.
const notJSON tree.Kind = math.MaxUint8

// nonStringKey starts a key that is not a string in YAML 1.1, such as 200 or on. No
// name finds it, as in Python, but it is written as Python prints it.
const nonStringKey = "\x00"

func keyText(member *tree.Node) string { return strings.TrimPrefix(member.Key, nonStringKey) }

// A yamlReader makes a tree by the rules of YAML 1.1.
type yamlReader struct {
	*compiler
	file     *tree.File
	anchored map[*yaml.Node]*tree.Node // nil while it is being read
}

func (c *compiler) parseYAML(name string, data []byte) *tree.Node {
	r := yamlReader{c, &tree.File{Name: name}, map[*yaml.Node]*tree.Node{}}
	var document yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	err := decoder.Decode(&document)
	if err == nil && !errors.Is(decoder.Decode(new(yaml.Node)), io.EOF) {
		err = errors.New("more follows the first document")
	}
	if err != nil {
		c.reject(&tree.Node{File: r.file}, "a document that is neither strict JSON nor YAML 1.1 (%v)", err)
		return nil
	}
	root := r.node(document.Content[0])
	return &root
}

func (r yamlReader) node(y *yaml.Node) tree.Node {
	n := tree.Node{File: r.file, Line: int32(y.Line), Column: int32(y.Column)}
	switch y.Kind {
	case yaml.AliasNode:
		if target := r.anchored[y.Alias]; target != nil {
			return *target
		}
		r.reject(&n, "an alias inside its own anchor")
	case yaml.SequenceNode:
		n.Kind = tree.Array
		for _, item := range y.Content {
			n.Items = append(n.Items, r.node(item))
		}
	case yaml.MappingNode:
		n.Kind, n.Items = tree.Object, r.members(y.Content)
	default:
		r.scalar(y, &n)
	}
	if y.Anchor != "" {
		copied := n
		r.anchored[y] = &copied
	}
	return n
}

// members reads a mapping. Merged keys come first and yield to its own; a
// repeated key keeps its first place and its last value.
func (r yamlReader) members(pairs []*yaml.Node) []tree.Node {
	var merged, own []tree.Node
	for pair := range slices.Chunk(pairs, 2) {
		key, value := r.node(pair[0]), r.node(pair[1])
		if pair[0].Tag != "!!merge" {
			value.Key, value.Line, value.Column = keyOf(key), key.Line, key.Column
			own = append(own, value)
		} else if value.Is(tree.Object) {
			merged = append(merged, value.Items...)
		} else {
			for _, source := range slices.Backward(value.Items) {
				merged = append(merged, source.Items...)
			}
		}
	}
	var members []tree.Node
	places := map[string]int{}
	for _, member := range append(merged, own...) {
		if i, seen := places[member.Key]; seen {
			members[i] = member
		} else {
			places[member.Key], members = len(members), append(members, member)
		}
	}
	return members
}

func keyOf(key tree.Node) string {
	switch key.Kind {
	case tree.String:
		return key.Text
	case tree.Null:
		return nonStringKey + "None"
	case tree.Bool:
		return nonStringKey + strings.ToUpper(key.Text[:1]) + key.Text[1:]
	}
	return nonStringKey + key.Text
}

// scalarTypes gives a plain scalar its type, by the name of the group that matches.
var scalarTypes = sync.OnceValue(func() *regexp.Regexp {
	const (
		digits    = `[0-9][0-9_]*`
		exponent  = `(?:[eE][-+][0-9]+)?`
		sixtieths = `(?::[0-5]?[0-9])+`
	)
	return regexp.MustCompile(`^(?:` +
		`(?P<null>|~|null|Null|NULL)|` +
		`(?P<bool>yes|Yes|YES|no|No|NO|true|True|TRUE|false|False|FALSE|on|On|ON|off|Off|OFF)|` +
		`(?P<int>[-+]?(?:0b[01_]+|0x[0-9a-fA-F_]+|0[0-7_]*|[1-9][0-9_]*(?:` + sixtieths + `)?))|` +
		`(?P<float>[-+]?(?:` + digits + `\.[0-9_]*` + exponent + `|` + digits + sixtieths + `\.[0-9_]*|\.(?:inf|Inf|INF))|` +
		`\.` + digits + exponent + `|\.(?:nan|NaN|NAN))|` +
		`(?P<timestamp>\d{4}-\d\d-\d\d|\d{4}-\d\d?-\d\d?(?:[Tt]|[ \t]+)\d\d?:\d\d:\d\d(?:\.\d*)?(?:[ \t]*(?:Z|[-+]\d\d?(?::\d\d)?))?)|` +
		`(?P<value>=))$`)
})

func scalarType(y *yaml.Node) string {
	if y.Style&yaml.TaggedStyle != 0 {
		return strings.TrimPrefix(y.Tag, "!!")
	}
	if y.Style == 0 {
		for group, offset := range scalarTypes().FindStringSubmatchIndex(y.Value) {
			if group >= 2 && offset >= 0 {
				return scalarTypes().SubexpNames()[group/2]
			}
		}
	}
	return "str"
}

func (r yamlReader) scalar(y *yaml.Node, n *tree.Node) {
	ok := true
	switch kind := scalarType(y); kind {
	case "null":
	case "bool":
		n.Kind, n.Text = tree.Bool, strconv.FormatBool(slices.Contains([]string{"yes", "true", "on"}, strings.ToLower(y.Value)))
	case "int":
		n.Kind = tree.Number
		n.Text, ok = parseInteger(strings.ReplaceAll(y.Value, "_", ""))
	case "float":
		n.Kind = tree.Number
		n.Text, ok = parseFloat(strings.ToLower(strings.ReplaceAll(y.Value, "_", "")))
	case "str":
		n.Kind, n.Text = tree.String, y.Value
	default:
		n.Kind, n.Text, ok = notJSON, y.Value, kind == "timestamp" || kind == "binary" || kind == "value"
	}
	if !ok {
		r.reject(n, "%s, which YAML 1.1 cannot read unless it is quoted", y.Value)
	}
}

// parseInteger reads base 2, 8, 10, 16 or, between colons, 60.
func parseInteger(text string) (string, bool) {
	total, base := new(big.Int), 0
	if strings.Contains(text, ":") {
		base = 10
	}
	for part := range strings.SplitSeq(strings.TrimLeft(text, "+-"), ":") {
		digit, ok := new(big.Int).SetString(part, base)
		if !ok {
			return "", false
		}
		total.Add(total.Mul(total, big.NewInt(60)), digit)
	}
	if strings.HasPrefix(text, "-") {
		total.Neg(total)
	}
	return total.String(), true
}

func parseFloat(text string) (string, bool) {
	total, weight := 0.0, 1.0
	unsigned := strings.NewReplacer(".inf", "inf", ".nan", "nan").Replace(strings.TrimLeft(text, "+-"))
	for _, part := range slices.Backward(strings.Split(unsigned, ":")) {
		digit, err := strconv.ParseFloat(part, 64)
		if err != nil && !errors.Is(err, strconv.ErrRange) {
			return "", false
		}
		total, weight = total+float64(digit*weight), weight*60 // the conversion rules out a fused operation
	}
	if strings.HasPrefix(text, "-") {
		total = -total
	}
	return formatFloat(total), true
}
