package openapi

import (
	"cmp"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

const signerKey = "x-tangram-signer"

// readSigner gives a scheme the signer that its extension names, or that its kind implies.
func (d *Document) readSigner(scheme *ir.Scheme, place *ir.Credential, node *tree.Node) {
	written := node.Get(signerKey)
	name := cmp.Or(written.Get("name"), written).Str()
	authType := strings.ToLower(node.Get("x-amazon-apigateway-authtype").Str())
	switch {
	case name == ir.SignerSigV4 || written == nil && isAuthorization(*place) && scheme.Kind == ir.APIKey && (authType == "awssigv4" || authType == "awss3"):
		d.checkSignerKeys(written, "service", "region")
		scheme.Kind, scheme.Signer, scheme.Signing = ir.APIKey, ir.SignerSigV4, d.sigV4(written, authType == "awss3")
		*place = authorization(scheme.Name, "")
	case name == ir.SignerCookies && place.In != ir.InCookie:
		d.fail(written, "openapi.extension", "the signer cookies belongs on an apiKey scheme with `in: cookie`, which names the session's cookie")
	case name == ir.SignerCookies || written == nil && place.In == ir.InCookie:
		d.checkSignerKeys(written, "csrf", "login", "userField", "passwordField", "json")
		if scheme.Signing = cookieJar(written, place.Wire); scheme.Signing.Login != nil {
			scheme.Signer = ir.SignerCookies
		}
	case written != nil && !ir.IsSignerName(written.Str()):
		d.fail(written, "openapi.extension", "x-tangram-signer must be a signer's name: a small letter, then small letters and digits, and not oauth, jwt or connector; "+
			"or an object whose name is sigv4 or cookies")
	default:
		scheme.Signer = name
	}
	if s := scheme.Signing; s != nil && s.Fault() != "" {
		d.fail(cmp.Or(written, node), "openapi.extension", "x-tangram-signer: %s", s.Fault())
	}
}

func (d *Document) checkSignerKeys(written *tree.Node, keys ...string) {
	if !written.Is(tree.Object) {
		return
	}
	if invalid := checkKeys(written, append(keys, "name")...); invalid != nil {
		d.fail(invalid.at, "openapi.extension", "%s", invalid.reason)
	}
	for m := range written.Members() {
		switch isText := m.Is(tree.String) && m.Str() != ""; {
		case m.Key == "csrf" && !m.Is(tree.Object):
			d.fail(m, "openapi.extension", "csrf must map the name of a cookie to the name of a header")
		case m.Key == "json" && !m.True() && !isFalse(m):
			d.fail(m, "openapi.extension", "json must be true or false")
		case m.Key != "csrf" && m.Key != "json" && !isText:
			d.fail(m, "openapi.extension", "%s must be a string that is not empty", m.Key)
		}
	}
}

// addRootSigner adds the scheme "aws" for a document that asks, at its root, for every request to be signed.
func (d *Document) addRootSigner(s *security) {
	const name = "aws"
	written := d.root.Root.Get(signerKey)
	switch {
	case written == nil:
	case cmp.Or(written.Get("name"), written).Str() != ir.SignerSigV4:
		d.fail(written, "openapi.extension", "at the root, x-tangram-signer can only be sigv4; put any other on its security scheme")
	case s.declared[name] || slices.ContainsFunc(s.schemes, func(other ir.Scheme) bool { return other.Signer == ir.SignerSigV4 }):
		d.fail(written, "openapi.extension", "the document has a security scheme for AWS already; put x-tangram-signer on that")
	default:
		scheme, place := ir.Scheme{Name: name}, ir.Credential{}
		d.readSigner(&scheme, &place, d.root.Root)
		s.schemes, s.credentials[name] = append(s.schemes, scheme), place
	}
}

// sigV4 settles a signature's scope. A server that is not AWS's is taken for an API Gateway behind a domain of its own.
func (d *Document) sigV4(written *tree.Node, isS3 bool) *ir.Signing {
	servers := d.servers
	if len(servers) == 0 && len(d.operations) > 0 {
		servers = slices.Concat(d.serversOf(d.operations[0].Node), d.serversOf(d.operations[0].item))
	}
	var host awsHost
	if len(servers) > 0 {
		host = readAWSHost(servers[0].URL)
	}
	if isS3 {
		host.service = "s3"
	}
	s := &ir.Signing{
		Part:    ir.SignerSigV4,
		Service: cmp.Or(written.Get("service").Str(), d.root.Root.Get("info").Get("x-aws-signingName").Str(), host.service, "execute-api"),
		Region:  cmp.Or(written.Get("region").Str(), host.region),
	}
	if s.S3 = isS3 || s.Service == "s3" || strings.HasPrefix(s.Service, "s3-"); s.Region == "" && host.global {
		s.HomeRegion = "us-east-1"
	}
	return s
}

// An awsHost is what the name of one of AWS's endpoints says.
type awsHost struct {
	service, region string
	global          bool
}

// awsHostPattern matches the labels before one of AWS's domains, and regionPattern a label that ends in a region.
var (
	awsHostPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(.+)\.(?:amazonaws\.com(?:\.cn)?|api\.aws|on\.aws|aws\.amazon\.com)$`)
	})
	regionPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:(s3)-)?([a-z]{2,4}(?:-[a-z]+)?-(?:north|south|east|west|central)[a-z]*-\d+|\{.*\})$`)
	})
)

// readAWSHost knows the forms [NAME.]SERVICE.REGION, NAME.REGION.SERVICE, s3-REGION and [NAME.]SERVICE.
func readAWSHost(server string) (h awsHost) {
	_, rest, _ := strings.Cut(strings.ToLower(server), "://")
	authority, _, _ := strings.Cut(rest, "/")
	match := awsHostPattern().FindStringSubmatch((&url.URL{Host: authority}).Hostname())
	if match == nil {
		return h
	}
	h.global = true
	for _, label := range slices.Backward(strings.Split(match[1], ".")) {
		region := regionPattern().FindStringSubmatch(label)
		switch {
		case region != nil && h.global && (h.service == "" || label[0] != '{'):
			h.global, h.service = false, cmp.Or(h.service, region[1])
			if label[0] != '{' { // a variable without a default
				h.region = region[2]
			}
		case h.service == "" && isServiceLabel(label):
			h.service = strings.TrimSuffix(label, "-fips")
		}
	}
	h.service = cmp.Or(map[string]string{"lambda-url": "lambda", "appsync-api": "appsync"}[h.service], h.service)
	return h
}

func isServiceLabel(label string) bool {
	return !slices.Contains([]string{"dualstack", "fips", "global", "vpce"}, label) && strings.Trim(label, "abcdefghijklmnopqrstuvwxyz0123456789-") == ""
}

// usualCSRF holds the convention of Django, and that of Angular, Laravel and Spring.
var usualCSRF = map[string]string{"csrftoken": "X-CSRFToken", "XSRF-TOKEN": "X-XSRF-TOKEN"}

func cookieJar(written *tree.Node, cookie string) *ir.Signing {
	s := &ir.Signing{Part: ir.SignerCookies, CSRF: maps.Clone(usualCSRF)}
	if csrf := written.Get("csrf"); csrf != nil {
		clear(s.CSRF)
		for m := range csrf.Members() {
			s.CSRF[m.Key] = m.Str()
		}
	}
	if path := written.Get("login"); path != nil {
		s.Login = &ir.Login{
			Path: path.Str(), Cookie: cookie, JSON: written.Get("json").True(),
			User: cmp.Or(written.Get("userField").Str(), "username"), Password: cmp.Or(written.Get("passwordField").Str(), "password"),
		}
	}
	return s
}
