// Command tangram-gen turns an OpenAPI document or a Tangram manifest package
// into governed clients, and calls the actions it describes.
package main

import "github.com/tangram-gen/tangram-gen/internal/cli"

func main() { cli.Main() }
