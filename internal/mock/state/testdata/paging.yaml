openapi: 3.1.0
info: {title: Paging, version: "1"}
paths:
  /cursors:
    get:
      parameters: [&limit {name: limit, in: query, schema: {type: integer}}, &color {name: color, in: query, schema: {type: string}}, {name: cursor, in: query, schema: {type: string}}]
      responses: {"200": {description: ok, content: {application/json: {schema: {type: object, required: [data], properties: {data: &things {type: array, items: {$ref: "#/components/schemas/Thing"}}, next_cursor: {type: [string, "null"]}, has_more: {type: boolean}}}}}}}
    post: &create {requestBody: {content: &thing {application/json: {schema: {$ref: "#/components/schemas/Thing"}}}}, responses: {"201": {description: ok, content: *thing}}}
  /numerals:
    get:
      parameters: [*limit, *color, {name: cursor, in: query, schema: {type: integer}}]
      responses: {"200": {description: ok, content: {application/json: {schema: {type: object, required: [data], properties: {data: *things, meta: {type: object, properties: {next_cursor: {type: integer}}}}}}}}}
    post: *create
  /bookmarks:
    get:
      parameters: [*limit, *color, {name: bookmark, in: query, schema: {type: string}}]
      responses: {"200": {description: ok, content: {application/json: {schema: {type: object, required: [data], properties: {data: *things, bookmark: {type: string}}}}}}}
    post: *create
  /ids:
    get:
      parameters: [*limit, *color, {name: starting_after, in: query, schema: {type: string}}, {name: ending_before, in: query, schema: {type: string}}]
      responses: {"200": {description: ok, content: {application/json: {schema: {type: object, required: [data], properties: {data: *things, has_more: {type: boolean}}}}}}}
    post: *create
  /offsets:
    get:
      parameters: [*limit, *color, {name: offset, in: query, schema: {type: integer}}]
      responses: {"200": {description: ok, content: {application/json: {schema: {type: object, required: [data], properties: {data: *things, total: {type: integer}, offset: {type: integer}}}}}}}
    post: *create
  /pages:
    get:
      parameters: [*limit, *color, {name: page, in: query, schema: {type: integer, default: 1}}]
      responses: {"200": {description: ok, content: {application/json: {schema: {type: object, required: [data], properties: {data: *things, total: {type: integer}, total_pages: {type: integer}, page: {type: integer}}}}}}}
    post: *create
  /zeros:
    get:
      parameters: [*limit, *color, {name: page, in: query, schema: {type: integer, default: 0}}]
      responses: {"200": {description: ok, content: {application/json: {schema: {type: object, required: [data], properties: {data: *things, last: {type: boolean}}}}}}}
    post: *create
  /guesses:
    get:
      parameters: [*limit, *color, {name: page, in: query, schema: {type: integer}}]
      responses: {"200": {description: ok, content: {application/json: {schema: *things}}}}
    post: *create
  /urls:
    get:
      parameters: [*limit, *color]
      responses: {"200": {description: ok, content: {application/json: {schema: {type: object, required: [data], properties: {data: *things, next: {type: [string, "null"], format: uri}, count: {type: integer}}}}}}}
    post: *create
  /numberedurls:
    get:
      parameters: [*limit, *color, {name: page, in: query, schema: {type: integer}}]
      responses: {"200": {description: ok, content: {application/json: {schema: {type: object, required: [data], properties: {data: *things, next: {type: [string, "null"], format: uri}, previous: {type: [string, "null"], format: uri}, count: {type: integer}}}}}}}
    post: *create
  /links:
    get:
      parameters: [*limit, *color, {name: page, in: query, schema: {type: integer}}]
      responses: {"200": {description: ok, headers: {Link: {schema: {type: string}}}, content: {application/json: {schema: *things}}}}
    post: *create
  /barelinks:
    get:
      parameters: [*limit, *color]
      responses: {"200": {description: ok, headers: {Link: {schema: {type: string}}}, content: {application/json: {schema: *things}}}}
    post: *create
  /headers:
    get:
      parameters: [*limit, *color, {name: cursor, in: query, schema: {type: string}}]
      responses: {"200": {description: ok, headers: {X-Next-Cursor: {schema: {type: string}}}, content: {application/json: {schema: *things}}}}
    post: *create
  /cursors/{id}: &item
    delete: {parameters: [{name: id, in: path, required: true, schema: {type: string}}], responses: {"204": {description: ok}}}
  /ids/{id}: *item
components:
  schemas:
    Thing: {type: object, properties: {id: {type: string, readOnly: true}, color: {type: string}}}
