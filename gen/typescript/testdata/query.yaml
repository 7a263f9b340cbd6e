openapi: 3.1.0
info: {title: Store, version: "1"}
servers: [{url: "https://store.test"}]
security: [{token: []}, {key: []}]
x-page: &page
  "200": {description: A page, content: {application/json: {schema: {$ref: "#/components/schemas/Page"}}}}
x-book: &book {description: The book, content: {application/json: {schema: {$ref: "#/components/schemas/Book"}}}}
paths:
  /lists/cursor:
    get:
      operationId: cursor
      tags: [lists]
      parameters: [{name: at, in: query, schema: {type: string}}]
      x-tangram-pagination: {kind: cursor, input: at, items: rows, next: next}
      responses: *page
  /lists/lastId:
    get:
      operationId: lastId
      tags: [lists]
      parameters: [{name: at, in: query, schema: {type: integer, format: int64}}]
      x-tangram-pagination: {kind: lastId, input: at, items: rows, more: more}
      responses: *page
  /lists/offset:
    get:
      operationId: offset
      tags: [lists]
      parameters: [{name: at, in: query, schema: {type: integer}}]
      x-tangram-pagination: {kind: offset, input: at, items: rows, total: total}
      responses: *page
  /lists/page:
    get:
      operationId: page
      tags: [lists]
      parameters: [{name: at, in: query, schema: {type: integer}}]
      x-tangram-pagination: {kind: page, input: at, items: rows, total: total}
      responses: *page
  /lists/nextUrl:
    get: {operationId: nextUrl, tags: [lists], x-tangram-pagination: {kind: nextUrl, items: rows, next: next}, responses: *page}
  /lists/link:
    get: {operationId: link, tags: [lists], x-tangram-pagination: {kind: link, items: rows}, responses: *page}
  /books:
    post:
      operationId: createBook
      tags: [books]
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, required: [title], properties: {title: {type: string}, author_id: {type: string}}}
      responses:
        "201": *book
        "409": {description: Taken, content: {application/json: {schema: {type: object, required: [holder], properties: {holder: {type: string}}}}}}
        4XX: {description: Faults, content: {application/json: {schema: {type: array, items: {type: string}}}}}
        default: {description: Failed, content: {application/json: {schema: {$ref: "#/components/schemas/Problem"}}}}
  /books/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: integer, format: int64}}]
    get:
      operationId: getBook
      tags: [books]
      parameters: [{name: password, in: query, schema: {type: string, format: password}}]
      responses:
        "200": *book
        "404": {description: Missing, content: {application/json: {schema: {$ref: "#/components/schemas/Problem"}}}}
    delete: {operationId: deleteBook, tags: [books], responses: {"204": {description: Gone}}}
  /books/{book}/cover:
    parameters: [{name: book, in: path, required: true, schema: {type: integer}}]
    get: {operationId: getCover, tags: [covers], responses: {"200": {description: It, content: {image/png: {schema: {type: string, format: binary}}}}}}
    delete: {operationId: deleteCover, tags: [covers], responses: {"204": {description: Gone}}}
  /charts/best:
    get: {operationId: best, tags: [charts], responses: {"200": *book}}
  /charts/health:
    get: {operationId: health, tags: [charts], responses: {"204": {description: Well}}}
  /authors/count:
    get: {operationId: count, tags: [authors], responses: {"200": {description: It, content: {application/json: {schema: {type: integer}}}}}}
components:
  securitySchemes:
    token: {type: http, scheme: bearer}
    key: {type: apiKey, in: query, name: key}
  schemas:
    Book: {type: object, required: [title], properties: {title: {type: string}}}
    Problem: {type: object, required: [error], properties: {error: {type: object, required: [code], properties: {code: {type: string}}}}}
    Row: {type: object, required: [id], properties: {id: {type: integer, format: int64}}}
    Page:
      type: object
      required: [rows]
      properties:
        rows: {type: array, items: {$ref: "#/components/schemas/Row"}}
        next: {type: string}
        more: {type: boolean}
        total: {type: integer}
