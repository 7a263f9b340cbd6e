package fake

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	// Only its word lists: the generators above them would add to every start and build of the program.
	"github.com/brianvoe/gofakeit/v7/data"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/words"
)

// Times lie in 2024, so that they do not depend on the clock.
const (
	epoch = 1_704_067_200
	year  = 365 * 24 * 60 * 60
)

// text returns a string that suits its format or else its name, unless the pattern rules that out.
func (m *maker) text(s *ir.Schema, name string) string {
	c := constraintsOf(s)
	least, most := span(c.MinLength, c.MaxLength, longestText)
	m.steps += least / 16 // so that many long texts end too
	text := m.byFormat(strings.ToLower(s.Format))
	if text == "" {
		text = m.byName(name)
	}
	if short := least - utf8.RuneCountInString(text); short > 0 {
		text += m.characters("abcdefghijklmnopqrstuvwxyz", short)
	} else if letters := []rune(text); len(letters) > most {
		text = string(letters[:most])
	}
	if p := m.pattern(c.Pattern); p != nil && !p.MatchString(text) {
		return p.make(m.rand, least, most)
	}
	return text
}

// byFormat returns "" for a format that it does not know. Hosts and addresses are those reserved for documentation.
func (m *maker) byFormat(format string) string {
	moment := func(layout string) string { return time.Unix(epoch+m.rand.Int64N(year), 0).UTC().Format(layout) }
	switch format {
	case "date-time", "datetime", "google-datetime", "timestamp":
		return moment(time.RFC3339)
	case "date-time-rfc1123", "date-time-rfc7231", "http-date":
		return moment("Mon, 02 Jan 2006 15:04:05 GMT")
	case "date":
		return moment(time.DateOnly)
	case "time":
		return moment("15:04:05Z")
	case "duration":
		return fmt.Sprintf("PT%dM", 1+m.rand.IntN(59))
	case "google-duration":
		return fmt.Sprintf("%ds", 1+m.rand.IntN(59))
	case "uuid", "uuid4", "guid":
		return fmt.Sprintf("%s-%s-4%s-a%s-%s", m.hex(8), m.hex(4), m.hex(3), m.hex(3), m.hex(12))
	case "email", "idn-email":
		return m.login() + "@example.com"
	case "uri", "url", "iri", "uri-reference", "iri-reference", "uri-template":
		return "https://example.com/" + m.word() + "/" + m.digits(3)
	case "hostname", "idn-hostname":
		return m.word() + ".example.com"
	case "ipv4", "ip":
		return "192.0.2." + strconv.Itoa(1+m.rand.IntN(254))
	case "ipv6":
		return "2001:db8::1" + m.hex(3)
	case "byte", "base64", "base64url":
		return base64.StdEncoding.EncodeToString([]byte(m.digits(9)))
	case "int32", "int64", "uint32", "uint64", "integer", "unix-time":
		return m.digits(6)
	case "decimal", "double", "float", "number":
		return m.digits(2) + "." + m.digits(2)
	case "json-pointer":
		return "/" + m.word()
	}
	return ""
}

// byName goes by the last two words of a name, and then by the last.
func (m *maker) byName(name string) string {
	all := words.Split(name)
	for _, count := range []int{2, 1} {
		if text := m.called(strings.Join(all[max(0, len(all)-count):], "")); text != "" {
			return text
		}
	}
	return m.word()
}

func (m *maker) called(name string) string {
	switch name {
	case "firstname", "givenname":
		return m.pick(data.Person["first"])
	case "lastname", "familyname", "surname":
		return m.pick(data.Person["last"])
	case "fullname", "displayname", "author", "contact":
		return m.pick(data.Person["first"]) + " " + m.pick(data.Person["last"])
	case "username", "login", "owner", "user", "handle", "nickname":
		return m.login()
	case "name", "slug", "key":
		return slug(m.pick(data.Product["adjective"])) + "-" + m.word()
	case "company", "companyname", "organization":
		return m.pick(data.Company["name"])
	case "title", "subject", "summary", "label":
		return m.sentence(3)
	case "description", "body", "message", "text", "content", "comment", "note", "notes", "bio", "detail", "reason":
		return m.sentence(7) + "."
	case "address", "street", "line1":
		return m.digits(3) + " " + m.pick(data.Address["street_name"])
	case "city", "location":
		return m.pick(data.Address["city"])
	case "country", "countrycode":
		return m.pick(data.Address["country_abr"])
	case "zip", "zipcode", "postalcode", "postcode":
		return m.digits(5)
	case "phone", "phonenumber", "mobile", "fax":
		return "+120255501" + m.digits(2) // reserved for fiction
	case "currency", "currencycode":
		return m.pick(data.Currency["short"])
	case "language", "locale", "languagecode":
		return m.pick(data.Languages["bcp"])
	case "timezone":
		return m.pick(data.TimeZone["region"])
	case "color", "colour":
		return m.hex(6)
	case "filename", "file", "path":
		return m.word() + ".txt"
	case "contenttype", "mimetype", "mediatype":
		return "text/plain"
	case "version":
		return m.digits(1) + "." + m.digits(1) + ".0"
	case "id", "token", "secret", "password", "cursor", "etag":
		return m.hex(16)
	case "sha", "hash", "digest", "checksum":
		return m.hex(40)
	case "number", "count":
		return m.digits(4)
	}
	return m.byFormat(formatCalled(name))
}

// formatCalled returns the format that a name implies, or the name.
func formatCalled(name string) string {
	switch name {
	case "at", "time", "created", "updated", "modified", "since", "until":
		return "date-time"
	case "href", "link", "website", "homepage", "endpoint":
		return "uri"
	case "emailaddress":
		return "email"
	case "ipaddress":
		return "ipv4"
	case "host", "domain":
		return "hostname"
	}
	return name
}

func (m *maker) pick(list []string) string { return list[m.rand.IntN(len(list))] }

func (m *maker) word() string { return slug(m.pick(data.Product["name"])) }

func (m *maker) login() string {
	return slug(m.pick(data.Person["first"])) + "-" + slug(m.pick(data.Person["last"]))
}

func (m *maker) sentence(count int) string {
	all := make([]string, count)
	for i := range all {
		all[i] = m.pick(data.Lorem["word"])
	}
	text := strings.Join(all, " ")
	return strings.ToUpper(text[:1]) + text[1:]
}

func (m *maker) hex(count int) string { return m.characters("0123456789abcdef", count) }

func (m *maker) digits(count int) string { return m.characters("123456789", count) }

func (m *maker) characters(alphabet string, count int) string {
	text := make([]byte, count)
	for i := range text {
		text[i] = alphabet[m.rand.IntN(len(alphabet))]
	}
	return string(text)
}

// slug keeps only the ASCII letters, in lower case.
func slug(text string) string {
	return string(slices.DeleteFunc([]rune(strings.ToLower(text)), func(r rune) bool { return r > unicode.MaxASCII || !unicode.IsLetter(r) }))
}
