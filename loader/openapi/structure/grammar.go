package structure

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// A kind is what a value stands for, as messages call it.
type kind string

// The kinds of plain value.
const (
	annotation kind = "an annotation" // no call depends on it
	anything   kind = "a value"
	text       kind = "text"
	flag       kind = "true or false"
	number     kind = "a number"
)

// The kinds of object.
const (
	document      kind = "the top level"
	components    kind = "components"
	information   kind = "info or a tag"
	pathItem      kind = "a path"
	operation     kind = "an operation"
	parameter     kind = "a parameter"
	body          kind = "a request body"
	response      kind = "a response"
	mediaType     kind = "a media type"
	encoding      kind = "an encoding"
	schema        kind = "a schema"
	discriminator kind = "a discriminator"
	scheme        kind = "a security scheme"
	server        kind = "a server"
)

// A shape is one value of a kind, or a list or a map of them.
type shape struct {
	container tree.Kind // Null for one value
	kind      kind
}

func one(k kind) shape    { return shape{tree.Null, k} }
func listOf(k kind) shape { return shape{tree.Array, k} }
func mapOf(k kind) shape  { return shape{tree.Object, k} }

// fields are the keys of one kind of object.
type fields map[string]shape

func fieldsOf(keys map[shape]string) fields {
	all := fields{}
	for s, names := range keys {
		for name := range strings.FieldsSeq(names) {
			all[name] = s
		}
	}
	return all
}

func (f fields) names() []string { return slices.Sorted(maps.Keys(f)) }

const methods = "get put post delete options head patch trace query"

// IsMethod reports whether a path item's key, in any letter case, is that of an operation.
func IsMethod(key string) bool { return grammar()[pathItem][strings.ToLower(key)].kind == operation }

// grammar joins Swagger 2.0 and OpenAPI 3, since the loader reads either's spelling in both.
var grammar = sync.OnceValue(func() map[kind]fields {
	return map[kind]fields{
		document: fieldsOf(map[shape]string{
			mapOf(pathItem): "paths x-ms-paths", one(components): "components", listOf(server): "servers", listOf(anything): "security",
			mapOf(schema): "definitions", mapOf(parameter): "parameters", mapOf(response): "responses", mapOf(scheme): "securityDefinitions",
			one(information): "info", listOf(information): "tags", one(anything): "host basePath webhooks",
			one(annotation): "openapi swagger $self $schema jsonSchemaDialect externalDocs schemes consumes produces",
		}),
		components: fieldsOf(map[shape]string{
			mapOf(schema): "schemas", mapOf(parameter): "parameters", mapOf(body): "requestBodies", mapOf(response): "responses",
			mapOf(scheme): "securitySchemes", mapOf(pathItem): "pathItems", mapOf(mediaType): "mediaTypes",
			one(annotation): "examples headers links callbacks",
		}),
		information: fieldsOf(map[shape]string{
			one(annotation): "title name version summary description termsOfService contact license externalDocs parent kind",
		}),
		pathItem: fieldsOf(map[shape]string{
			one(operation): methods, mapOf(operation): "additionalOperations", listOf(parameter): "parameters", listOf(server): "servers",
			one(annotation): "summary description consumes produces",
		}),
		operation: fieldsOf(map[shape]string{
			listOf(parameter): "parameters", one(body): "requestBody", mapOf(response): "responses",
			listOf(server): "servers", listOf(anything): "security", one(text): "operationId", one(flag): "deprecated",
			one(annotation): "tags summary description externalDocs callbacks schemes consumes produces",
		}),
		parameter: fieldsOf(map[shape]string{
			one(text): "name in style collectionFormat", one(flag): "required deprecated explode allowReserved",
			one(schema): "schema", mapOf(mediaType): "content", one(annotation): "summary description example examples allowEmptyValue",
		}),
		body: fieldsOf(map[shape]string{
			mapOf(mediaType): "content", one(schema): "schema", one(flag): "required", one(annotation): "summary description",
		}),
		response: fieldsOf(map[shape]string{
			mapOf(mediaType): "content", one(schema): "schema", one(annotation): "summary description headers links examples",
		}),
		mediaType: fieldsOf(map[shape]string{
			one(schema): "schema itemSchema", mapOf(encoding): "encoding", one(annotation): "description example examples prefixEncoding itemEncoding",
		}),
		encoding: fieldsOf(map[shape]string{
			one(text): "contentType style", one(flag): "explode allowReserved", one(annotation): "headers encoding prefixEncoding itemEncoding",
		}),
		schema: fieldsOf(map[shape]string{
			one(schema): "items additionalProperties additionalItems unevaluatedProperties unevaluatedItems " +
				"contains propertyNames not if then else contentSchema",
			listOf(schema): "allOf anyOf oneOf prefixItems", mapOf(schema): "properties patternProperties dependentSchemas $defs definitions",
			listOf(anything): "enum", listOf(text): "required", one(text): "pattern", one(discriminator): "discriminator",
			one(flag): "nullable x-nullable readOnly writeOnly uniqueItems deprecated",
			one(number): "minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength " +
				"minItems maxItems minContains maxContains minProperties maxProperties",
			one(anything): "type const dependentRequired dependencies",
			one(annotation): "title description format default example examples xml externalDocs contentMediaType contentEncoding collectionFormat " +
				"id $id $schema $comment $anchor $dynamicAnchor $dynamicRef $recursiveAnchor $recursiveRef $vocabulary",
		}),
		discriminator: fieldsOf(map[shape]string{one(text): "propertyName defaultMapping", mapOf(text): "mapping"}),
		scheme: fieldsOf(map[shape]string{
			one(text): "type name in scheme", one(anything): "flows",
			one(annotation): "description deprecated bearerFormat openIdConnectUrl oauth2MetadataUrl flow authorizationUrl tokenUrl scopes",
		}),
		server: fieldsOf(map[shape]string{one(text): "url", one(anything): "variables", one(annotation): "name description"}),
	}
})

// affectsCalls reports whether a call depends on a field.
func affectsCalls(key string, s shape) bool {
	return s.kind != annotation && s.kind != information && key != "deprecated"
}

// owners returns the kinds of object in which key is a field that matters.
func owners(key string) []string { return ownersByKey()[key] }

var ownersByKey = sync.OnceValue(func() map[string][]string {
	byKey := map[string][]string{}
	for _, k := range slices.Sorted(maps.Keys(grammar())) {
		for key, s := range grammar()[k] {
			if affectsCalls(key, s) {
				byKey[key] = append(byKey[key], string(k))
			}
		}
	}
	return byKey
})
