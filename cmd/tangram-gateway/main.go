// Command tangram-gateway holds the credentials of APIs, and calls them for
// agents and sandboxes that hold only a short-lived token.
package main

import "github.com/tangram-gen/tangram-gen/internal/cli/gateway"

func main() { gateway.Main() }
