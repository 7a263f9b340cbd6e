package tangram

import (
	"bytes"
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"
)

// SignerSigV4 signs requests with AWS Signature Version 4. Its secret is "ID:KEY", "ID:KEY:TOKEN" or
// the JSON of a credential process. Any other is taken for the Authorization header, ready made.
var SignerSigV4 = newPart("signer/sigv4", sigV4Part{})

type sigV4Part struct{}

type sigV4Signing struct {
	signingHead
	Service, Region, HomeRegion string
	S3                          bool
}

type awsKeys struct {
	AccessKeyID, SecretAccessKey, SessionToken string
}

// parseAWSKeys returns no keys for a ready-made header, which has a space before any colon.
func parseAWSKeys(secret string) (keys awsKeys, isKeys bool) {
	if strings.HasPrefix(secret, "{") {
		_ = json.Unmarshal([]byte(secret), &keys) // signing refuses what lacks a key
		return keys, true
	}
	id, rest, hasColon := strings.Cut(secret, ":")
	if !hasColon || strings.Contains(id, " ") {
		return keys, false
	}
	key, token, _ := strings.Cut(rest, ":")
	return awsKeys{id, key, token}, true
}

func ambientAWSKeys(c *call) awsKeys {
	return awsKeys{c.variable("AWS_ACCESS_KEY_ID"), c.variable("AWS_SECRET_ACCESS_KEY"), c.variable("AWS_SESSION_TOKEN")}
}

func (sigV4Part) secrets(c *call, _ *scheme, secret string) []string {
	given, _ := parseAWSKeys(secret)
	ambient := ambientAWSKeys(c)
	return []string{given.SecretAccessKey, given.SessionToken, ambient.SecretAccessKey, ambient.SessionToken}
}

func (sigV4Part) signerFor(c *call, s *scheme, secret string, chosen []candidate) signer {
	v := &sigV4Signer{c: c, signing: readSigning[sigV4Signing](s)}
	if secret == "" {
		v.keys, v.ambient = ambientAWSKeys(c), true
		if v.keys.AccessKeyID == "" || !takesAmbient(c, s, chosen) {
			return nil
		}
	} else if keys, isKeys := parseAWSKeys(secret); isKeys {
		v.keys = keys
	} else if v.readyMade = secret != mask; !v.readyMade { // a dry run has not fetched it
		v.keys = awsKeys{mask, mask, ""}
	}
	return v
}

// takesAmbient reports whether the operation asks for the scheme, and no other credential says who the caller is.
func takesAmbient(c *call, s *scheme, chosen []candidate) bool {
	if slices.ContainsFunc(chosen, func(o candidate) bool { return strings.EqualFold(o.place.Wire, "Authorization") }) {
		return false
	}
	return slices.ContainsFunc(c.entry.Security, func(together []credential) bool {
		has := func(name string) bool {
			return slices.ContainsFunc(together, func(place credential) bool { return place.Scheme == name })
		}
		return has(s.Name) && (topLevel(chosen) <= 0 || slices.ContainsFunc(chosen, func(o candidate) bool { return has(o.scheme.Name) }))
	})
}

// A sigV4Signer signs the requests of one attempt.
type sigV4Signer struct {
	c                  *call
	signing            sigV4Signing
	keys               awsKeys
	ambient, readyMade bool
}

func (v *sigV4Signer) sign(r *request, secret string) error {
	switch {
	case v.readyMade && hasControl(secret):
		return errors.New("the credential " + controlFault)
	case v.readyMade && v.c.masked:
		r.header.Set("Authorization", mask)
	case v.readyMade:
		r.header.Set("Authorization", secret)
	case v.ambient && !isAWSHost(r.url) && !isChosenOrigin(v.c.config, r.url):
		return nil
	case v.keys.AccessKeyID == "" || v.keys.SecretAccessKey == "" || hasControl(v.keys.AccessKeyID+v.keys.SessionToken):
		return errors.New("an access key needs its id and its secret key, each on one line")
	default:
		return v.authorize(r)
	}
	return nil
}

func isAWSHost(u *url.URL) bool {
	domains := []string{".amazonaws.com", ".amazonaws.com.cn", ".api.aws", ".on.aws", ".aws.amazon.com"}
	return u.Scheme == "https" && slices.ContainsFunc(domains, func(d string) bool { return strings.HasSuffix(strings.ToLower(u.Hostname()), d) })
}

var regionInHost = &pattern{expression: `^.*(?:\.|\bs3-)([a-z]{2,4}(?:-[a-z]+)?-(?:north|south|east|west|central)[a-z]*-\d+)\.`}

// regionOfHost returns the region that one of AWS's hosts names, which takes no other, or "".
func regionOfHost(u *url.URL) string {
	if match := regionInHost.regexp().FindStringSubmatch(strings.ToLower(u.Hostname())); match != nil && isAWSHost(u) {
		return match[1]
	}
	return ""
}

// isChosenOrigin reports whether the program has named u's origin, and not only the document.
func isChosenOrigin(c *config, u *url.URL) bool {
	return slices.ContainsFunc(append(slices.Collect(maps.Values(c.serverURLs)), c.baseURL), func(e *endpoint) bool { return e != nil && sameOrigin(e.url, u) })
}

// scope returns the region and the service.
func (v *sigV4Signer) scope(u *url.URL) (region, service string, err error) {
	c, s := v.c, v.signing
	region, service = cmp.Or(s.setting(c, "region"), regionOfHost(u), s.Region), cmp.Or(s.setting(c, "service"), s.Service)
	if isAWSHost(u) || !isChosenOrigin(c.config, u) { // a global endpoint takes no other
		region = cmp.Or(region, s.HomeRegion)
	}
	region = cmp.Or(region, c.variable("AWS_REGION"), c.variable("AWS_DEFAULT_REGION"), s.HomeRegion)
	if region == "" {
		err = fmt.Errorf("the API's server names no region; give the setting region (%s), or AWS_REGION", s.Settings["region"])
	} else if strictly.apply(region+service) != region+service {
		err = errors.New(`a region and a service are made of letters, digits, ".", "_" and "-"`)
	}
	return region, service, err
}

func (v *sigV4Signer) authorize(r *request) error {
	region, service, err := v.scope(r.url)
	if err != nil {
		return err
	}
	isS3, keys := v.signing.S3 || service == "s3", v.keys
	payload, err := v.payloadHash(r, isS3)
	if err != nil {
		return err
	}
	if v.c.masked {
		keys.AccessKeyID = mask
	}
	if v.c.masked && keys.SessionToken != "" {
		keys.SessionToken = mask
	}
	stamp := cmp.Or(v.c.header["X-Amz-Date"], time.Now().UTC().Format("20060102T150405Z"))
	r.header.Set("X-Amz-Date", stamp)
	if isS3 || r.header.Get("X-Amz-Content-Sha256") != "" {
		r.header.Set("X-Amz-Content-Sha256", payload)
	}
	if keys.SessionToken != "" {
		r.header.Set("X-Amz-Security-Token", keys.SessionToken)
	}
	r.url.Host = strings.TrimSuffix(strings.ToLower(r.url.Host), map[string]string{"http": ":80", "https": ":443"}[r.url.Scheme])

	names, lines := canonicalHeaders(r)
	canonical := strings.Join([]string{r.method, canonicalPath(r.url, isS3), canonicalQuery(r.url.RawQuery), lines, names, payload}, "\n")
	scope := []string{stamp[:min(len(stamp), 8)], region, service, "aws4_request"}
	key := []byte("AWS4" + keys.SecretAccessKey)
	for _, text := range append(slices.Clip(scope), "AWS4-HMAC-SHA256\n"+stamp+"\n"+strings.Join(scope, "/")+"\n"+sha256Hex([]byte(canonical))) {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(text))
		key = mac.Sum(nil)
	}
	signature := hex.EncodeToString(key)
	if v.c.masked {
		signature = mask
	}
	r.header.Set("Authorization", fmt.Sprintf("AWS4-HMAC-SHA256 Credential=%s/%s, SignedHeaders=%s, Signature=%s", keys.AccessKeyID, strings.Join(scope, "/"), names, signature))
	return nil
}

func sha256Hex(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// payloadHash leaves a streamed body as it found it. One that can be read only once is
// buffered, where its hash or its length is needed.
func (v *sigV4Signer) payloadHash(r *request, isS3 bool) (string, error) {
	const unsigned = "UNSIGNED-PAYLOAD"
	seeker, seeks := r.reader.(io.Seeker)
	switch own := v.c.header["X-Amz-Content-Sha256"]; {
	case own != "":
		return own, nil
	case r.reader == nil:
		return sha256Hex(r.data), nil
	case v.c.masked, isS3 && r.length >= 0:
		return unsigned, nil
	case seeks && r.length >= 0:
		hash := sha256.New()
		size, err := io.Copy(hash, &upload{body: r.reader, deadline: &v.c.deadline})
		if err == nil {
			_, err = seeker.Seek(-size, io.SeekCurrent)
		}
		return hex.EncodeToString(hash.Sum(nil)), err
	}
	limit := v.c.limits.RequestBytes
	data, err := io.ReadAll(io.LimitReader(&upload{body: r.reader, deadline: &v.c.deadline}, int64(limit)+1))
	if err == nil && len(data) > limit {
		err = fmt.Errorf("a body that can be read only once is held in memory, and this one is over the limit of %d bytes; give a file, or raise the limit", limit)
	}
	r.reader, r.length = bytes.NewReader(data), int64(len(data))
	return sha256Hex(data), err
}

// canonicalHeaders leaves out the headers that a proxy or a middleware is likely to change.
func canonicalHeaders(r *request) (names, lines string) {
	signed := map[string]string{"host": r.url.Host}
	for name, values := range r.header {
		if name = strings.ToLower(name); name == "content-type" || name == "content-md5" || strings.HasPrefix(name, "x-amz-") {
			signed[name] = strings.Join(strings.FieldsFunc(strings.Join(values, ","), func(c rune) bool { return c == ' ' }), " ")
		}
	}
	sorted := slices.Sorted(maps.Keys(signed))
	for _, name := range sorted {
		lines += name + ":" + signed[name] + "\n"
	}
	return strings.Join(sorted, ";"), lines
}

// canonicalPath encodes the key that S3 will read. Other services tidy the path as it is sent, and encode it again.
func canonicalPath(u *url.URL, isS3 bool) string {
	if isS3 {
		return keepSlash.apply(cmp.Or(u.Path, "/"))
	}
	sent := u.EscapedPath()
	tidy := path.Clean("/" + sent)
	if tidy != "/" && strings.HasSuffix(sent, "/") {
		tidy += "/"
	}
	return keepSlash.apply(tidy)
}

func canonicalQuery(query string) string {
	encode := func(text string) string {
		if plain, err := url.QueryUnescape(text); err == nil {
			text = plain
		}
		return strictly.apply(text)
	}
	var list pairList
	for field := range strings.FieldsFuncSeq(query, func(c rune) bool { return c == '&' }) {
		key, value, _ := strings.Cut(field, "=")
		list.pairs = append(list.pairs, pair{encode(key), encode(value)})
	}
	slices.SortFunc(list.pairs, func(a, b pair) int { return cmp.Or(cmp.Compare(a.key, b.key), cmp.Compare(a.value, b.value)) })
	return list.join("", "&")
}
