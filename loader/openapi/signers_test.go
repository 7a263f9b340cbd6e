package openapi_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/loader/openapi"
)

func withScheme(root, scheme string) string {
	return v32 + root + "\npaths: {/x: {get: {}}}\ncomponents: {securitySchemes: {s: {" + scheme + "}}}\n"
}

const (
	inAuthorization = "type: apiKey, in: header, name: Authorization, "
	inCookie        = "type: apiKey, in: cookie, name: sid, "
)

func TestTheScopeOfASignatureComesFromTheServer(t *testing.T) {
	for server, want := range map[string]string{
		"https://sqs.eu-west-1.amazonaws.com":                   "sqs eu-west-1",
		"https://KMS-fips.us-gov-west-1.amazonaws.com:443/":     "kms us-gov-west-1",
		"https://ec2.cn-north-1.amazonaws.com.cn":               "ec2 cn-north-1",
		"https://a1b2.execute-api.eu-west-3.amazonaws.com/prod": "execute-api eu-west-3",
		"https://{id}.execute-api.{region}.amazonaws.com":       "execute-api",
		"https://a1b2.lambda-url.us-east-2.on.aws":              "lambda us-east-2",
		"https://search-logs.ap-south-1.es.amazonaws.com":       "es ap-south-1",
		"https://photos.s3.dualstack.eu-north-1.amazonaws.com":  "s3 eu-north-1 S3",
		"https://photos.s3-us-west-2.amazonaws.com":             "s3 us-west-2 S3",
		"https://photos.s3.amazonaws.com":                       "s3 us-east-1 S3",
		"https://my-data-1.s3.amazonaws.com":                    "s3 us-east-1 S3",
		"https://iam.amazonaws.com":                             "iam us-east-1",
		"https://sqs.eu-west-1.amazonaws.com.other.test":        "execute-api",
		"/relative": "execute-api",
	} {
		g, _ := lower(t, withScheme(fmt.Sprintf("servers: [{url: %q}]", server), inAuthorization+"x-amazon-apigateway-authtype: awsSigv4"))
		s := g.Schemes[0].Signing
		if got := strings.TrimSpace(s.Service + " " + s.Region + s.HomeRegion + map[bool]string{true: " S3"}[s.S3]); got != want {
			t.Errorf("%s: got %q, want %q", server, got, want)
		}
	}
}

func TestWhatGivesASchemeASigner(t *testing.T) {
	const usualCSRF = `"csrf":{"XSRF-TOKEN":"X-XSRF-TOKEN","csrftoken":"X-CSRFToken"}`
	for _, test := range [][3]string{
		{"", inAuthorization + "x-amazon-apigateway-authtype: awsS3", `sigv4 {"part":"sigv4","service":"s3","s3":true}`},
		{"", inAuthorization + "x-amazon-apigateway-authtype: cognito_user_pools", " null"},
		{"", "type: http, scheme: bearer, x-tangram-signer: {name: sigv4, service: es, region: auto}", `sigv4 {"part":"sigv4","service":"es","region":"auto"}`},
		{"x-tangram-signer: sigv4", "type: http, scheme: bearer", `sigv4 {"part":"sigv4","service":"execute-api"}`},
		{"", inCookie, ` {"part":"cookies",` + usualCSRF + `}`},
		{"", inCookie + "x-tangram-signer: {name: cookies, csrf: {t: X-T}, login: /in, json: true, userField: email}",
			`cookies {"part":"cookies","csrf":{"t":"X-T"},"login":{"path":"/in","user":"email","password":"password","json":true,"cookie":"sid"}}`},
	} {
		g, _ := lower(t, withScheme(test[0], test[1]))
		s := g.Schemes[len(g.Schemes)-1]
		if signing, _ := json.Marshal(s.Signing); s.Signer+" "+string(signing) != test[2] {
			t.Errorf("%s %s: got %s %s, want %s", test[0], test[1], s.Signer, signing, test[2])
		}
	}
}

func TestABadSignerIsRefused(t *testing.T) {
	for _, test := range [][3]string{
		{"", inAuthorization + "x-tangram-signer: {name: sigv4, regoin: x}", "regoin"},
		{"", inAuthorization + "x-tangram-signer: {name: sigv4, region: 'a, b'}", "letters, digits"},
		{"", inAuthorization + "x-tangram-signer: {name: sigv4, region: [a]}", "must be a string"},
		{"", inAuthorization + "x-tangram-signer: {name: other}", "sigv4 or cookies"},
		{"", inAuthorization + "x-tangram-signer: cookies", "in: cookie"},
		{"", inCookie + "x-tangram-signer: {name: cookies, login: 'https://other.test/in'}", "own origin"},
		{"", inCookie + "x-tangram-signer: {name: cookies, login: '//other.test/in'}", "own origin"},
		{"", inCookie + "x-tangram-signer: {name: cookies, csrf: {t: Host}}", "name of a header"},
		{"x-tangram-signer: cookies", inCookie, "can only be sigv4"},
		{"x-tangram-signer: sigv4", inAuthorization + "x-amazon-apigateway-authtype: awsSigv4", "already"},
	} {
		if _, findings := tryLower(t, withScheme(test[0], test[1]), openapi.Options{}); !strings.Contains(fmt.Sprint(findings.Err()), test[2]) {
			t.Errorf("%s %s: got %v, want an error with %q", test[0], test[1], findings.Err(), test[2])
		}
	}
}
