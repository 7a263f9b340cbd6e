package openapi_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/openapi"
)

// listing returns a document with one operation. Its query parameters are
// "name=schema" with ";" between them, and more holds other members of the operation.
func listing(method, parameters, result, more string) string {
	var list []string
	for parameter := range strings.SplitSeq(parameters, ";") {
		if name, schema, ok := strings.Cut(strings.TrimSpace(parameter), "="); ok {
			list = append(list, "{name: '"+name+"', in: query, schema: "+schema+"}")
		}
	}
	if !strings.HasPrefix(result, "$") {
		result = "{properties: {" + result + "}}"
	}
	return strings.NewReplacer(
		"$str", "{type: string}", "$int", "{type: integer}", "$bool", "{type: boolean}",
		"$list", "{type: array, items: {properties: {id: {type: string}}}}", "$from1", "{type: integer, default: 1}",
	).Replace(v32 + "paths:\n  /things:\n    " + method + ":\n      parameters: [" + strings.Join(list, ", ") +
		"]\n      responses: {200: {content: {application/json: {schema: " + result + "}}}}\n      " + more + "\n")
}

// brief returns a value's JSON without quotes and braces.
func brief(v any) string {
	text, _ := json.Marshal(v)
	return strings.NewReplacer(`"`, "", "{", "", "}", "", `,"inferred":true`, "").Replace(string(text))
}

func TestPagingIsInferred(t *testing.T) {
	for _, test := range [][4]string{
		{"get", "pageToken=$str", "things: $list, unreachable: $list, nextPageToken: $str", "kind:cursor,items:[things],input:[pageToken],next:[nextPageToken]"},
		{"post", "NextToken=$str", "Tags: $list, NextToken: $str", "kind:cursor,items:[Tags],input:[NextToken],next:[NextToken]"},
		{"get", "Marker=$str", "A: $list, Marker: $str, NextMarker: $str, IsTruncated: $bool", "kind:cursor,items:[A],input:[Marker],next:[NextMarker],more:[IsTruncated]"},
		{"get", "bookmark=$str", "docs: $list, bookmark: $str", "kind:cursor,items:[docs],input:[bookmark],echoes:true,next:[bookmark]"},
		{"get", "start={type: integer, default: 0}; rows=$int", "response: {properties: {docs: $list, numFound: $int}}", "kind:offset,items:[response,docs],input:[start],size:[rows],total:[response,numFound]"},
		{"get", "continue=$str", "items: $list, metadata: {properties: {continue: $str}}", "kind:cursor,items:[items],input:[continue],next:[metadata,continue]"},
		{"get", "cursor={type: string, description: 'The `next_cursor` of `response_metadata`.'}", "members: $list", "kind:cursor,items:[members],input:[cursor],next:[response_metadata,next_cursor]"},
		{"get", "after=$str", "data: $list, has_more: $bool", "kind:lastId,items:[data],input:[after],more:[has_more]"},
		{"get", "", "value: $list, '@odata.nextLink': $str", "kind:nextUrl,items:[value],next:[@odata.nextLink]"},
		{"get", "page=$int", "count: $int, next: $str, previous: $str, results: $list", "kind:nextUrl,items:[results],positions:[[page]],next:[next],total:[count]"},
		{"get", "page=$from1", "$list", "kind:page,input:[page],start:1"},
		{"get", "page={type: integer, description: Zero-based.}", "content: $list, totalPages: $int", "kind:page,items:[content],input:[page],pages:[totalPages]"},
		{"get", "offset=$int; limit=$int", "messages: $list, data: {properties: {rows: $list, total: $int}}", "kind:offset,items:[data,rows],input:[offset],size:[limit],total:[data,total]"},
		{"get", "page=$int", "$list", "kind:page,input:[page],startUnknown:true"},
		{"get", "page={type: integer, minimum: 0}", "$list", "kind:page,input:[page],startUnknown:true"},
		{"get", "page=$from1", "things: $list, total: {type: integer, description: The number of pages.}", "kind:page,items:[things],input:[page],start:1,pages:[total]"},
		{"get", "startAt=$int; maxResults={type: integer, default: 50}", "startAt: $int, values: $list, isLast: $bool", "kind:offset,items:[values],input:[startAt],size:[maxResults],defaultSize:50,last:[isLast]"},
		{"get", "offset=$str", "data: $list, next_page: {properties: {offset: $str}}", "kind:cursor,items:[data],input:[offset],next:[next_page,offset]"},
		{"get", "cursor=$str", "items: $list, a: {properties: {b: {properties: {next_cursor: $str}}}}", "kind:cursor,items:[items],input:[cursor],next:[a,b,next_cursor]"},
		{"get", "cursor=$str", "items: $list, owner: {properties: {id: $str, next_cursor: $str}}", "kind:cursor,items:[items],input:[cursor]"},
		{"get", "cursor=$str", "ok: $bool", "kind:cursor,input:[cursor]"},
		{"get", "cursor=$str", "hits: $list, results: $list, next_cursor: $str}, required: [hits], x: {", "kind:cursor,items:[hits],required:true,input:[cursor],next:[next_cursor]"},
		{"get", "after=$str; before=$str", "data: $list, has_more: $bool", "kind:lastId,items:[data],input:[after],back:[before],positions:[[before]],more:[has_more]"},
		{"post", "offset=$int; limit=$int", "offset: $int, rows: $list", "kind:offset,items:[rows],input:[offset],size:[limit]"},

		{"get", "offset=$int", "$list", "null"},                                                       // it may be a time zone's
		{"get", "start={type: integer, default: 0}; end=$int; limit=$int", "$list", "null"},           // a range of times
		{"get", "cursor=$str", "a: $list, b: $list, next_cursor: $str", "null"},                       // either list
		{"get", "page=$from1; limit=$int", "id: $str, tags: $list", "null"},                           // a thing with a list
		{"get", "after=$str", "data: $list", "null"},                                                  // a filter
		{"get", "", "next: $str, previous: $str, results: $list", "null"},                             // a cursor or a URL
		{"post", "offset=$int; limit=$int", "$list", "null"},                                          // it may change things
		{"delete", "continue=$str", "items: $list, metadata: {properties: {continue: $str}}", "null"}, // it does
	} {
		g, _ := lower(t, listing(test[0], test[1], test[2], ""))
		if got := brief(g.Actions[0].Bindings[0].Paging); got != test[3] {
			t.Errorf("%s\n got %s\nwant %s", test[:3], got, test[3])
		}
	}
}

func TestALinkHeaderSpeaksForTheDocumentsOtherLists(t *testing.T) {
	g, _ := lower(t, listing("get", "page=$from1", "total: $int, things: $list", "")+`
  /linked: {get: {responses: {200: {headers: {link: {}}, content: {application/json: {schema: {type: array}}}}}}}
  /whole: {get: {responses: {200: {content: {application/json: {schema: {type: array}}}}}}}
`)
	for i, want := range []string{"kind:page,items:[things],input:[page],start:1,linked:true,total:[total]", "kind:link", "null"} {
		if got := brief(g.Actions[i].Bindings[0].Paging); got != want {
			t.Errorf("%s: got %s, want %s", g.Actions[i].Ref(), got, want)
		}
	}
}

func TestAListThatMayBePartialIsMarked(t *testing.T) {
	for _, test := range [][4]string{
		{"get", "limit=$int", "$list", "kind:unknown,size:[limit]"},
		{"post", "", "rows: $list, more: $bool", "kind:unknown,items:[rows],more:[more]"},
		{"get", "", "$list", "null"},
		{"get", "limit=$int", "id: $str, tags: $list", "kind:unknown,items:[tags],size:[limit]"},
		{"get", "", "id: $str, lines: $list, total: $int", "null"},
	} {
		g, _ := lower(t, listing(test[0], test[1], test[2], ""))
		if got := brief(g.Actions[0].Bindings[0].UnknownPaging); got != test[3] {
			t.Errorf("%s\n got %s\nwant %s", test[:3], got, test[3])
		}
	}
}

func declaring(extension string) string {
	return listing("get", "at=$str; n=$int; page=$from1; limit=$int", "rows: $list, m: {properties: {to: $str}}",
		"requestBody: {content: {application/json: {schema: {properties: {at: $str}}}}}\n      "+extension)
}

func TestPagingIsDeclared(t *testing.T) {
	for extension, want := range map[string]string{
		"x-tangram-pagination: false":                                                                                                         "null",
		"x-tangram-pagination: {kind: cursor, input: body_at, next: m.to}":                                                                    "kind:cursor,items:[rows],input:[body_at],next:[m,to]",
		"x-tangram-pagination: {kind: page, input: n}":                                                                                        "kind:page,items:[rows],input:[n],startUnknown:true",
		"x-tangram-pagination: {kind: page, input: n, start: 0}":                                                                              "kind:page,items:[rows],input:[n]",
		"x-ms-pageable: {nextLinkName: odata.nextLink, itemName: rows}":                                                                       "kind:nextUrl,items:[rows],next:[odata.nextLink]",
		"x-tangram-pagination: {kind: nextUrl, header: Onward, last: m.to}":                                                                   "kind:nextUrl,items:[rows],header:Onward,last:[m,to]",
		"x-fern-pagination: {next_path: $response.m.to}":                                                                                      "kind:nextUrl,items:[rows],next:[m,to],underBase:true",
		"x-ms-pageable: {nextLinkName: null}":                                                                                                 "null",
		"x-fern-pagination: {offset: $request.n, results: $response.rows}":                                                                    "kind:page,items:[rows],input:[n],startUnknown:true",
		"x-fern-pagination: {offset: $request.n, step: $request.limit}":                                                                       "kind:offset,items:[rows],input:[n]",
		"x-fern-pagination: {cursor: $request.n, next_cursor: $response.x}":                                                                   "kind:cursor,items:[rows],input:[n],next:[x]",
		"x-speakeasy-pagination: {type: url, outputs: {nextUrl: \"$['m'].to\"}}":                                                              "kind:nextUrl,items:[rows],next:[m,to]",
		"x-speakeasy-pagination: {type: offsetLimit, inputs: [{name: n, type: offset}, {name: limit, type: limit}]}":                          "kind:offset,items:[rows],input:[n]",
		"x-speakeasy-pagination: {type: cursor, inputs: [{name: at, in: requestBody, type: cursor}], outputs: {nextCursor: '$.rows[-1].id'}}": "kind:lastId,items:[rows],input:[body_at],next:[id]",
		"x-speakeasy-pagination: {type: cursor}":                                                                                              "kind:page,items:[rows],input:[page],start:1", // ignored for what is inferred
	} {
		g, _ := lower(t, declaring(extension))
		p := g.Actions[0].Bindings[0].Paging
		if p != nil {
			p.Size, p.Positions = nil, nil // which follow from the inputs, whatever is declared
		}
		if got := brief(p); got != want {
			t.Errorf("%s\n got %s\nwant %s", extension, got, want)
		}
	}
}

func TestAMistakeInOurExtensionsIsAnError(t *testing.T) {
	for extension, want := range map[string]string{
		"x-tangram-pagination: true":                       "must be false, or an object",
		"x-tangram-pagination: {kind: link, itmes: rows}":  `did you mean "items"`,
		"x-tangram-pagination: {kind: token}":              "must be cursor, lastId",
		"x-tangram-pagination: {kind: link, items: m}":     `no list at "m"`,
		"x-tangram-pagination: {kind: page, input: p}":     `no input is named "p"`,
		"x-tangram-pagination: {kind: cursor, input: n}":   "where a response has the cursor",
		"x-tangram-pagination: {kind: link, start: first}": "write 0 or 1",
		"x-tangram-retry: {statuses: [slow]}":              "429 or 5XX",
		"x-tangram-retry: {maxMs: 2s}":                     "milliseconds",
		"x-tangram-idempotency-header: Authorization":      "cannot carry",
		"summary: s\nx-tangram-success: {equals: 1}":       "add a path",
		"summary: s\nx-tangram-webhooks: [none]":           "matches no webhook",
	} {
		g, findings := tryLower(t, declaring(extension), openapi.Options{})
		if g != nil || !strings.Contains(findings.Err().Error(), want) || findings[len(findings)-1].Line < 9 {
			t.Errorf("%s: got %v, want %q", extension, findings, want)
		}
	}
}

func TestAGraphFileKeepsAndChecksPaging(t *testing.T) {
	g, _ := lower(t, declaring("summary: s\nx-tangram-success: {path: ok}"))
	file, _ := g.Encode()
	again, err := ir.Decode(file)
	if err != nil {
		t.Fatal(err)
	}
	table := string(again.Table(ir.Policy{}).JSON())
	for _, want := range []string{`"success":{"path":["ok"],"equals":true}`, `"paging":{"kind":"page","items":["rows"],"input":["page"],"start":1,"size":["limit"]}`} {
		if !strings.Contains(table, want) {
			t.Errorf("the table lacks %s:\n%s", want, table)
		}
	}
	again.Actions[0].Bindings[0].Paging.Items = ir.Path{"gone"}
	if err := again.Check(); err == nil || !strings.Contains(err.Error(), "bindings.0.paging") {
		t.Errorf("got %v", err)
	}
}

func TestPaginationBehindABrokenReferenceIsAFinding(t *testing.T) {
	_, findings := tryLower(t, v30+"paths: {/x: {get: {x-tangram-pagination: {$ref: '#/gone'}, responses: {'204': {description: ok}}}}}", openapi.Options{})
	if len(findings) != 1 || !strings.Contains(findings[0].Message, "#/gone") {
		t.Errorf("got %v", findings)
	}
}
