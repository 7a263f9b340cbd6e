// Command multiply writes an OpenAPI document that holds several renamed copies
// of another's operations and components, to show how cost grows with size.
//
//	multiply SOURCE COPIES OUTPUT
package main

import (
	"fmt"
	"log"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/tangram-gen/tangram-gen/loader/tree"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 4 {
		log.Fatal("usage: multiply SOURCE COPIES OUTPUT")
	}
	copies, err := strconv.Atoi(os.Args[2])
	if err != nil {
		log.Fatal(err)
	}
	data, err := os.ReadFile(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	file, findings := tree.Parse(os.Args[1], data)
	if file == nil {
		log.Fatal(findings)
	}
	multiply(file.Root, copies)
	if err := os.WriteFile(os.Args[3], []byte(file.Root.JSON()), 0o666); err != nil {
		log.Fatal(err)
	}
}

func multiply(root *tree.Node, copies int) {
	// Webhooks would be there only once, and refer to names that are gone.
	root.Items = slices.DeleteFunc(root.Items, func(n tree.Node) bool { return strings.HasSuffix(n.Key, "webhooks") })
	repeat(root.Get("paths"), copies, func(prefix, path string) string { return "/" + prefix + path })
	for section := range root.Get("components").Members() {
		if section.Key != "securitySchemes" {
			repeat(section, copies, func(prefix, name string) string { return prefix + "-" + name })
		}
	}
}

func repeat(object *tree.Node, copies int, rename func(prefix, key string) string) {
	var members []tree.Node
	for i := range copies {
		prefix := fmt.Sprintf("copy%d", i)
		for _, member := range object.Items {
			member.Key = rename(prefix, member.Key)
			members = append(members, renamed(member, prefix, false))
		}
	}
	object.Items = members
}

// renamed returns a deep copy of n with the prefix on its references, operation ids and tags.
func renamed(n tree.Node, prefix string, isTag bool) tree.Node {
	if steps := strings.SplitAfterN(n.Text, "/", 4); len(steps) == 4 && steps[0]+steps[1] == "#/components/" {
		n.Text = strings.Join(steps[:3], "") + prefix + "-" + steps[3]
	} else if n.Kind == tree.String && (isTag || n.Key == "operationId") {
		n.Text = prefix + "-" + n.Text
	}
	n.Items = slices.Clone(n.Items)
	for i, item := range n.Items {
		n.Items[i] = renamed(item, prefix, n.Key == "tags" && n.Kind == tree.Array)
	}
	return n
}
