// Package schema holds Pkl modules that are wire-compatible with Tangram's
// tangram-app-manifest package: a manifest evaluates to the same JSON with either.
package schema

import "embed"

// Name is the package's name, and the alias by which manifests import it.
const Name = "tangram-app-manifest"

// FS is a Pkl project, which a package can hold as a local dependency.
//
//go:embed *.pkl PklProject PklProject.deps.json
var FS embed.FS
