package ir

import "strings"

// The signers that a [Signing] configures.
const (
	SignerSigV4   = "sigv4"
	SignerCookies = "cookies"
)

// A Signing holds what the loader has decided for a scheme's signer. The part takes a hand in
// requests even where the scheme has no secret, and also where the secret is sent as it is.
type Signing struct {
	Part string `json:"part"` // SignerSigV4 or SignerCookies

	// Service and Region are the scope of a Signature Version 4. Region is "" if the server has none.
	Service string `json:"service,omitempty"`
	Region  string `json:"region,omitempty"`
	// HomeRegion is where a global endpoint checks signatures.
	HomeRegion string `json:"homeRegion,omitempty"`
	// S3 says that a path is encoded once, and that the body's hash goes in a header and may be left out.
	S3 bool `json:"s3,omitempty"`

	// CSRF maps a cookie to the header that repeats it in a request that is not a read.
	CSRF  map[string]string `json:"csrf,omitempty"`
	Login *Login            `json:"login,omitempty"`

	// Settings maps each of the part's settings to its environment variable. Only a call table has it.
	Settings map[string]string `json:"settings,omitempty"`
}

// A Login is the request that turns a scheme's secret, "user:password", into a session.
type Login struct {
	Path     string `json:"path"`     // from the root of the API's origin
	User     string `json:"user"`     // the name of a field
	Password string `json:"password"` // likewise
	JSON     bool   `json:"json,omitempty"`
	Cookie   string `json:"cookie"` // the one that holds the session
}

// settings returns those that the part reads. S may be nil.
func (s *Signing) settings() []ConnectorValue {
	switch {
	case s == nil:
		return nil
	case s.Part == SignerSigV4:
		return []ConnectorValue{
			{Name: "region", Description: "The AWS region to sign for", Default: s.Region},
			{Name: "service", Description: "The AWS service to sign for", Default: s.Service},
		}
	}
	return []ConnectorValue{{Name: "session", Description: "A name under which to keep the cookies that the server sets"}}
}

// signer returns what [Scheme.Signer] must be beside s: "" where the secret is sent as it is.
func (s *Signing) signer() string {
	if s == nil || s.Part == SignerCookies && s.Login == nil {
		return ""
	}
	return s.Part
}

// tableSigning returns s with the variables of its settings, which no source can choose.
func (g *Graph) tableSigning(s *Signing) *Signing {
	if s == nil {
		return nil
	}
	named := *s
	named.Settings = map[string]string{}
	for _, v := range s.settings() {
		named.Settings[v.Name] = g.ValueEnv(v)
	}
	return &named
}

// Fault says what is wrong with s, or returns "".
func (s *Signing) Fault() string {
	for cookie, header := range s.CSRF {
		if !IsToken(cookie) || !IsToken(header) || IsReservedHeader(header) {
			return "csrf must map the name of a cookie to the name of a header"
		}
	}
	switch l := s.Login; {
	case s.Part != SignerSigV4 && s.Part != SignerCookies:
		return "the part must be sigv4 or cookies"
	case s.Part == SignerSigV4 && s.Service == "", !isScopeWord(s.Service + s.Region + s.HomeRegion):
		return `a service and a region are made of letters, digits, ".", "_" and "-"`
	case l == nil:
		return ""
	case !strings.HasPrefix(l.Path, "/") || strings.HasPrefix(l.Path, "//") || strings.Trim(l.Path, scopeMarks+"/~%?=&") != "":
		return "login must be a path on the API's own origin, such as /accounts/login/"
	case l.User == "" || l.Password == "" || l.User == l.Password || !IsToken(l.Cookie):
		return "a login needs a cookie, and two fields with different names"
	}
	return ""
}

const scopeMarks = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"

func isScopeWord(text string) bool { return strings.Trim(text, scopeMarks) == "" }
