package servers

import (
	"crypto/hmac"
	"crypto/sha1"
	"encoding/base64"
	"encoding/xml"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
)

// The document is Amazon's for S3. Every surface signs, with temporary keys. Anyone may read the
// buckets, so that plain HTTP can give the truth, but the server checks a signature wherever there is one.
func TestMinIO(t *testing.T) {
	testenv.NeedAll(t)
	dir := begin(t)
	address, _ := freeAddress(t)
	s := &server{name: "minio", url: "http://" + address, document: readFile(t, testenv.Document(t, "amazonaws.com/s3.json")), jobArguments: awkwardKeys, jobs: minioJobs}
	env := []string{"MINIO_ROOT_USER=" + username, "MINIO_ROOT_PASSWORD=" + password, "MINIO_UPDATE=off", "MINIO_BROWSER=off", "MINIO_CALLHOME_ENABLE=off"}
	program{path: installed(t, "minio/bin/minio"), dir: dir, env: env}.serve(t, s.url+"/minio/health/cluster", "server", "--address", address, "data")

	for _, bucket := range []string{"shelf", "vault"} {
		putSigned(t, s, "/"+bucket, "")
		putSigned(t, s, "/"+bucket+"?policy", `{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Principal": "*",
			"Action": ["s3:ListBucket", "s3:GetObject", "s3:GetObjectTagging"], "Resource": ["arn:aws:s3:::`+bucket+`", "arn:aws:s3:::`+bucket+`/*"]}]}`)
	}
	for _, key := range []string{"007", "a & <b>", "café", "notes", "true"} {
		putSigned(t, s, "/shelf/"+url.PathEscape(key), "the text of "+key)
	}
	id, key, token := assumeRole(t, s.url)
	ambient := []string{"AWS_ACCESS_KEY_ID=" + id, "AWS_SECRET_ACCESS_KEY=" + key, "AWS_SESSION_TOKEN=" + token}
	s.probe(t, ambient, probing{checked: 20, mismatches: []string{"GET /{Bucket}#policy: the response 200 came as application/json"}})
	s.runJobs(t, ambient, slices.Concat(untyped, typed)...)
	s.runJobs(t, []string{"hmac=" + id + ":" + key + ":" + token}, "gateway")

	// The same server by another name stands for a backend that the agent, and not the operator, has chosen.
	w := newWorkspace(t, s)
	skill := w.skill(t, ambient)
	w.server = &server{url: strings.Replace(s.url, "127.0.0.1", "localhost", 1)}
	if message, _ := skill(t, request{ref: "Api.ListBuckets"}).seen().(failure); !strings.Contains(string(message), "AccessDenied") {
		t.Errorf("the AWS variables signed for an agent's backend: %s", message)
	}

	wrong := newWorkspace(t, s).call(withToken(id+":wrong-key:"+token))(t, request{ref: "Api.ListObjectsV2", input: shelf})
	if message, _ := wrong.seen().(failure); !strings.Contains(string(message), "SignatureDoesNotMatch") {
		t.Errorf("with a wrong key, saw %s", brief(wrong.seen()))
	}
}

// tokenService says nothing of AWS but in our extension. Unlike S3, it signs the hash of a body without a header for it.
const tokenService = `openapi: 3.1.0
info: {title: Tokens, version: "1"}
x-tangram-signer: {name: sigv4, service: sts, region: us-east-1}
paths:
  /:
    post:
      operationId: assumeRole
      requestBody:
        content: {application/x-www-form-urlencoded: {schema: {properties: {Action: {type: string}, Version: {type: string}}}}}
      responses: {"200": {description: Keys, content: {text/plain: {}}}}
`

func assumeRole(t *testing.T, address string) (id, key, token string) {
	w := newWorkspace(t, &server{url: address, document: []byte(tokenService)})
	operator := &user{t: t, send: w.call(withToken(username + ":" + password))}
	var answer struct {
		Keys struct {
			ID                            string `xml:"AccessKeyId"`
			SecretAccessKey, SessionToken string
		} `xml:"AssumeRoleResult>Credentials"`
	}
	text, _ := operator.call("assumeRole", object{"Action": "AssumeRole", "Version": "2011-06-15"}).(string)
	must(t, xml.Unmarshal([]byte(text), &answer))
	return answer.Keys.ID, answer.Keys.SecretAccessKey, answer.Keys.SessionToken
}

// putSigned signs by version 2 of S3's scheme, which is the shorter.
func putSigned(t *testing.T, s *server, target, body string) {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), http.MethodPut, s.url+target, strings.NewReader(body))
	must(t, err)
	date, mac := time.Now().UTC().Format(http.TimeFormat), hmac.New(sha1.New, []byte(password))
	fmt.Fprintf(mac, "PUT\n\n\n%s\n%s", date, target)
	req.Header.Set("Date", date)
	req.Header.Set("Authorization", "AWS "+username+":"+base64.StdEncoding.EncodeToString(mac.Sum(nil)))
	response, err := httpClient.Do(req)
	must(t, err)
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		t.Fatalf("PUT %s: %s", target, response.Status)
	}
}

// runJobs is run without a sweep of the reads.
func (s *server) runJobs(t *testing.T, credentials []string, surfaces ...string) {
	w := newWorkspace(t, s)
	for _, surface := range surfaces {
		t.Run(surface, func(t *testing.T) {
			writeFile(t, w.path("files/photo.png"), photo(surface))
			if slices.Contains(typed, surface) {
				seen := w.build(t, surface)(t, "jobs", credentials, append([]string{s.url}, s.jobArguments...)...)
				s.eachJob(t, surface, func(_ *testing.T, j job) any { return seen[j.name] })
				return
			}
			send := w.surface(t, surface, credentials)
			s.eachJob(t, surface, func(t *testing.T, j job) any { return j.do(&user{t: t, name: surface, send: send, workspace: w}) })
		})
	}
}

// A listing is what encoding/xml makes of a bucket's.
type listing struct {
	Contents []struct {
		Key, ETag string
		Size      int
	}
}

func storedObjects(h *plain) (l listing) {
	must(h.t, xml.Unmarshal(h.bytes("/shelf?list-type=2"), &l))
	return l
}

var shelf = object{"Bucket": "shelf", "list-type": "2"}

// awkwardKeys are in the order of a listing.
var awkwardKeys = []string{"100% a+b=c&d?e#f", "a%2Fb%20", "deep/er/it's (1)*!~@:,$;[x]", "é 日本 😀.txt"}

var minioJobs = []job{{
	name: "tag",
	do: func(u *user) any {
		notes := object{"Bucket": "shelf", "Key": "notes", "tagging": true}
		u.call("Api.PutObjectTagging", with(notes, object{"Tagging": object{"TagSet": []object{{"Key": "by", "Value": u.name}}}}))
		return at(u.call("Api.GetObjectTagging", notes), "TagSet")
	},
	check: func(h *plain, saw any) {
		h.same(saw, []object{{"Key": "by", "Value": h.user}})
		if stored := string(h.bytes("/shelf/notes?tagging")); !strings.Contains(stored, "<Value>"+h.user+"</Value>") {
			h.t.Errorf("the server has %s", stored)
		}
	},
}, {
	name: "page",
	do: func(u *user) any {
		page := u.call("Api.ListObjectsV2", with(shelf, object{"max-keys": 1}))
		first := at(page, "Contents", 0)
		return []any{at(page, "IsTruncated"), at(first, "Key"), at(first, "ETag"), at(first, "Size")}
	},
	check: func(h *plain, saw any) {
		first := storedObjects(h).Contents[0]
		h.same(saw, []any{true, first.Key, first.ETag, first.Size})
	},
}, {
	name:  "list",
	do:    func(u *user) any { return u.walk("Api.ListObjectsV2", with(shelf, object{"max-keys": 2}), "Key") },
	check: func(h *plain, saw any) { h.listed(saw, normal(h.t, storedObjects(h).Contents), "Key", 5) },
}, {
	name: "list nothing",
	only: untyped,
	do: func(u *user) any {
		return len(u.walk("Api.ListObjectsV2", with(shelf, object{"prefix": "none"}), "Key").([]any))
	},
	check: func(h *plain, saw any) { h.same(saw, 0) },
}, {
	name: "put, list and get",
	do: func(u *user) any {
		var contents []any
		for _, key := range awkwardKeys {
			name := object{"Bucket": "vault", "Key": u.name + "/" + key}
			u.call("Api.PutObject", with(name, object{"body": object{"file": "photo.png"}}))
			contents = append(contents, u.download("Api.GetObject", name))
		}
		return []any{u.walk("Api.ListObjectsV2", with(shelf, object{"Bucket": "vault", "prefix": u.name + "/", "max-keys": 2}), "Key"), contents}
	},
	check: func(h *plain, saw any) {
		var keys []string
		for _, key := range awkwardKeys {
			keys = append(keys, h.user+"/"+key)
			if stored := h.bytes("/vault/" + h.user + "/" + url.PathEscape(key)); !slices.Equal(stored, photo(h.user)) {
				h.t.Errorf("the server has %q under %s", stored, key)
			}
		}
		h.same(saw, []any{keys, slices.Repeat([][]byte{photo(h.user)}, len(keys))})
	},
}, {
	name: "fail",
	do:   func(u *user) any { return u.try("Api.ListObjectsV2", with(shelf, object{"Bucket": "other"})) },
	check: func(h *plain, saw any) {
		if message, _ := saw.(failure); !strings.Contains(string(message), "NoSuchBucket") {
			h.t.Errorf("saw %s, want the server's error", brief(saw))
		}
	},
}}
