package rehearsal

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/tangram-gen/tangram-gen/ir"
)

// comments explain the keys to the operator.
var comments = map[string]string{
	"x-rehearsal": "What a rehearsal used. Read it, and grant it with --policy.\nOnce you have edited it, no rehearsal replaces it.",
	"only":        "Every other action is refused, reads too.",
	"allow":       "Changes that can be undone.",
	"permit":      "These need confirmation, and get it here. Move one to allow to be asked each time.",
	"reveal":      "These make a credential, which the agent will see.",
	"pin":         "Path values that never varied, and that no answer supplied.",
	"unpinned":    "These do not take every pin. Those that they take still hold.",
	"rules":       "Path values that never varied here, though their name had another value elsewhere.",
	"x-open":      "These path values may be anything. This list is only for you to read.",
}

// text returns the file, sealed. It is JSON or else YAML.
func (p *policy) text(asJSON bool) ([]byte, error) {
	data := ir.Marshal(struct {
		Seal string `json:"x-rehearsal"`
		*policy
	}{blankSeal, p})
	if asJSON {
		var text bytes.Buffer
		err := json.Indent(&text, data, "", "  ")
		return seal(text.String()), err
	}
	root := nodeOf(data)
	for i := 0; i < len(root.Content); i += 2 {
		root.Content[i].HeadComment = comments[root.Content[i].Value]
	}
	text, err := yaml.Dump(root, yaml.WithV3Defaults(), yaml.WithIndent(2), yaml.WithLineWidth(-1))
	return seal(string(text)), err
}

// nodeOf keeps the order of a JSON value's keys, and every digit.
func nodeOf(data []byte) *yaml.Node {
	text := func(value string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value} }
	n := &yaml.Node{Kind: yaml.SequenceNode}
	switch ir.FirstByte(data) {
	case '"':
		return text(ir.PinText(ir.Value(data)))
	case '{':
		n.Kind = yaml.MappingNode
	case '[':
	default:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: string(data)}
	}
	for _, member := range ir.Split(data) {
		if n.Kind == yaml.MappingNode {
			n.Content = append(n.Content, text(member.Key))
		}
		n.Content = append(n.Content, nodeOf(member.Value))
	}
	return n
}

// A seal is a hash of the rest of the file, by which a later rehearsal knows that nobody has edited it.
const blankSeal = "sha256-0000000000000000"

var sealPattern = regexp.MustCompile(`sha256-[0-9a-f]{16}`)

// seal replaces the first seal of a text by the right one. Line ends do not count.
func seal(text string) []byte {
	text = normalize(text)
	written := sealPattern.FindString(text)
	sum := sha256.Sum256([]byte(strings.Replace(text, written, blankSeal, 1)))
	return []byte(strings.Replace(text, written, fmt.Sprintf("sha256-%x", sum[:8]), 1))
}

func isSealed(text string) bool { return string(seal(text)) == normalize(text) }

func normalize(text string) string {
	return strings.TrimSpace(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)) + "\n"
}
