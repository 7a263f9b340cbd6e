// Package todo is a whole Tangram app: `tangram-gen open examples/todo` runs it.
package todo

import "embed"

// Package holds the app, for the tests. The app builder's skill has a copy as its template.
//
//go:embed manifests
var Package embed.FS
