// Package todo is a whole Tangram app: `tangram-gen open examples/todo` runs it.
package todo

import "embed"

// Package holds the app, which is also the template of the app builder's skill.
//
//go:embed manifests
var Package embed.FS
