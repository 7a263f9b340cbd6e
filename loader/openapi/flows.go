package openapi

import (
	"cmp"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// readFlows returns how a scheme's tokens are got, and the URL of its provider's metadata.
func readFlows(scheme *tree.Node) (flows []ir.Flow, discovery string) {
	for _, kind := range []ir.FlowKind{ir.FlowCode, ir.FlowDevice, ir.FlowPassword, ir.FlowClient, ir.FlowImplicit} {
		if flow := scheme.Get("flows").Get(string(kind)); flow.Is(tree.Object) {
			flows = append(flows, ir.Flow{
				Kind:             kind,
				AuthorizationURL: endpoint(flow.Get("authorizationUrl")),
				DeviceURL:        endpoint(flow.Get("deviceAuthorizationUrl")),
				TokenURL:         endpoint(flow.Get("tokenUrl")),
				RefreshURL:       endpoint(flow.Get("refreshUrl")),
			})
		}
	}
	return flows, cmp.Or(endpoint(scheme.Get("openIdConnectUrl")), endpoint(scheme.Get("oauth2MetadataUrl")))
}
