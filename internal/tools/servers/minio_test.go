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

// The document is Amazon's for S3. Clients cannot sign as S3 demands, so the bucket is open to all.
func TestMinIO(t *testing.T) {
	testenv.NeedAll(t)
	dir := begin(t)
	address, _ := freeAddress(t)
	s := &server{name: "minio", url: "http://" + address, document: readFile(t, testenv.Document(t, "amazonaws.com/s3.json")), jobs: minioJobs}
	env := []string{"MINIO_ROOT_USER=" + username, "MINIO_ROOT_PASSWORD=" + password, "MINIO_UPDATE=off", "MINIO_BROWSER=off", "MINIO_CALLHOME_ENABLE=off"}
	program{path: installed(t, "minio/bin/minio"), dir: dir, env: env}.serve(t, s.url+"/minio/health/cluster", "server", "--address", address, "data")

	putSigned(t, s, "/shelf", "")
	putSigned(t, s, "/shelf?policy", `{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Principal": "*",
		"Action": ["s3:ListBucket", "s3:GetBucketLocation", "s3:GetObject", "s3:GetObjectTagging", "s3:PutObjectTagging"],
		"Resource": ["arn:aws:s3:::shelf", "arn:aws:s3:::shelf/*"]}]}`)
	for _, key := range []string{"007", "a & <b>", "café", "notes", "true"} {
		putSigned(t, s, "/shelf/"+url.PathEscape(key), "the text of "+key)
	}
	s.runJobs(t, "call", "mcp", "skill", "go", "python", "typescript")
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

// runJobs is run without credentials or a sweep of the reads.
func (s *server) runJobs(t *testing.T, surfaces ...string) {
	w := newWorkspace(t, s)
	for _, surface := range surfaces {
		t.Run(surface, func(t *testing.T) {
			writeFile(t, w.path("files/photo.png"), photo(surface))
			if slices.Contains(typed, surface) {
				seen := w.build(t, surface)(t, "jobs", nil, s.url)
				s.eachJob(t, surface, func(_ *testing.T, j job) any { return seen[j.name] })
				return
			}
			send := w.surface(t, surface, nil)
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
	name:  "download", // which the document describes as XML too
	only:  typed,
	check: func(h *plain, saw any) { h.same(saw, "the text of notes") },
}, {
	name: "fail",
	do:   func(u *user) any { return u.try("Api.ListObjectsV2", with(shelf, object{"Bucket": "other"})) },
	check: func(h *plain, saw any) {
		if message, _ := saw.(failure); !strings.Contains(string(message), "AccessDenied") {
			h.t.Errorf("saw %s, want a refusal", brief(saw))
		}
	},
}}
