package swagger

import (
	"cmp"
	"strings"

	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// addServers gives the root or an operation a server for each of its schemes.
func (u *upgrader) addServers(owner, schemes *tree.Node) {
	azure := u.root.Get("x-ms-parameterized-host")
	host, basePath := cmp.Or(azure.Get("hostTemplate"), u.root.Get("host")), u.root.Get("basePath")
	from := cmp.Or(host, basePath)
	if from == nil || owner.Get("servers").Len() > 0 {
		return
	}
	urls := serverURLs(host.Str(), basePath.Str(), texts(schemes), azure.Get("useSchemePrefix").Str() != "false")
	servers := node(from, tree.Array)
	for _, url := range urls {
		server := object(from, text(from, "url", url))
		if parameters := azure.Get("parameters"); parameters.Len() > 0 {
			server.Set("variables", u.variables(parameters))
		}
		servers.Items = append(servers.Items, server)
	}
	if servers.Len() > 0 {
		owner.Set("servers", servers)
	}
}

func serverURLs(host, basePath string, schemes []string, needsScheme bool) []string {
	host, basePath = strings.Trim(host, " /"), strings.Trim(basePath, " /")
	address := strings.TrimSuffix(host+"/"+basePath, "/")
	switch {
	case strings.Contains(basePath, "://"):
		return []string{basePath}
	case address == "":
		return nil
	case host == "" || strings.Contains(host, "://") || !needsScheme:
		return []string{address}
	}
	var urls []string
	for _, scheme := range schemes {
		if scheme = strings.ToLower(scheme); scheme == "http" || scheme == "https" {
			urls = append(urls, scheme+"://"+address)
		}
	}
	return orElse(urls, defaultScheme(host)+"://"+address)
}

// defaultScheme stands in for the scheme that the document was served by.
func defaultScheme(host string) string {
	name, port, _ := strings.Cut(host, ":")
	if port == "80" || (name == "localhost" || name == "127.0.0.1") && !strings.HasSuffix(port, "443") {
		return "http"
	}
	return "https"
}

// variables makes server variables of the parameters of Azure's host template.
func (u *upgrader) variables(parameters *tree.Node) tree.Node {
	out := object(parameters)
	for item := range parameters.Elements() {
		if p := u.resolve(item); p.Is(tree.Object) {
			variable := pick(p, func(key string) bool { return key == "description" || key == "default" || key == "enum" })
			if value := p.Get("x-ms-client-default"); value != nil {
				variable.Set("default", *value)
			}
			out.Set(p.Get("name").Str(), variable)
		}
	}
	return out
}
