openapi: 3.1.0
info: { title: Shop, version: "1" }
servers: [{ url: "https://api.shop.test/v1" }]
paths:
  /styles/{simple}/{label}/{matrix}/{rest+}:
    get:
      operationId: styles
      parameters:
        - { name: simple, in: path, required: true, schema: &numbers { type: array, items: { type: integer } } }
        - { name: label, in: path, required: true, style: label, explode: true, schema: &point { $ref: "#/components/schemas/Point" } }
        - { name: matrix, in: path, required: true, style: matrix, explode: true, schema: *numbers }
        - { name: rest, in: path, required: true, schema: { type: string } }
        - { name: each, in: query, schema: *numbers }
        - { name: commas, in: query, explode: false, schema: *numbers }
        - { name: pipes, in: query, style: pipeDelimited, explode: false, schema: *numbers }
        - { name: spaces, in: query, style: spaceDelimited, explode: false, schema: *numbers }
        - { name: spread, in: query, schema: *point }
        - { name: deep, in: query, style: deepObject, schema: { $ref: "#/components/schemas/Cart" } }
        - { name: json, in: query, content: { application/json: { schema: *point } } }
        - { name: either, in: query, schema: { oneOf: [{ type: boolean }, { type: integer }] } }
        - { name: X-Point, in: header, schema: *point }
        - { name: crumb, in: cookie, schema: { type: integer } }
      responses: &empty { "204": { description: Done } }
  /form:
    post:
      operationId: form
      requestBody: { content: { application/x-www-form-urlencoded: { schema: { $ref: "#/components/schemas/Cart" } } } }
      responses: *empty
  /xml:
    post:
      operationId: xml
      requestBody: { content: &xml { application/xml: { schema: { $ref: "#/components/schemas/Cart" } } } }
      responses: { "200": { description: The cart, content: *xml } }
  /upload:
    post:
      operationId: upload
      requestBody:
        content:
          multipart/form-data:
            schema: { type: object, properties: { scan: { type: string, format: binary }, at: *point, pages: { type: integer } } }
      responses: *empty
  /#Target=Start:
    post:
      operationId: start
      parameters: [{ name: X-Target, in: header, required: true, schema: { type: string, enum: [Start] } }]
      responses: *empty
  /#Target=Stop:
    post:
      operationId: stop
      parameters: [{ name: X-Target, in: header, required: true, schema: { type: string, enum: [Stop] } }]
      responses: *empty
  /quote/{name}:
    get: { operationId: quote, parameters: &name [{ name: name, in: path, required: true, schema: { type: string } }], responses: *empty }
  /quote/{name}?history:
    get: { operationId: history, parameters: *name, responses: *empty }
  /quote/{name}.csv:
    get: { operationId: export, parameters: *name, responses: { "200": { description: A table, content: { text/csv: {} } } } }
  /quote/latest:
    get: { operationId: latest, responses: { "302": { description: It is elsewhere } } }
  /estimate:
    post:
      operationId: estimate
      requestBody:
        required: true
        content: { application/json: { schema: { type: object, required: [count], properties: { count: { type: integer, minimum: 1 } } } } }
      responses:
        "200":
          description: The price
          headers: { X-Remaining: { schema: { type: integer }, example: 42 } }
          content:
            application/json:
              schema: { type: object, required: [price], properties: { price: { type: integer } } }
              examples: { wrong: { value: { price: free } }, cheap: { value: { price: 1 } }, dear: { value: { $ref: "#/components/examples/Dear" } } }
            text/csv:
              examples: { table: { value: "price\n5\n" } }
        "404":
          description: Not sold
          content: { application/json: { schema: &error { $ref: "#/components/schemas/Error" }, example: { error: { message: Sold out } } } }
        "422": { description: Invalid, content: { application/json: { schema: *error } } }
  /status:
    get:
      operationId: status
      responses: { "200": { description: A cart, content: { application/json: { schema: { $ref: "#/components/schemas/Cart" } } } } }
  /search:
    get:
      operationId: search
      parameters: [{ name: cursor, in: query, schema: { type: string } }]
      responses:
        "200":
          description: A page
          content:
            application/json:
              schema: { type: object, properties: { items: { type: array, items: *point }, next_cursor: { type: string }, has_more: { type: boolean } } }
              example: { items: [{ x: 1 }], next_cursor: again, has_more: true }
  /events:
    get:
      operationId: events
      responses: { "200": { description: Events, content: { text/event-stream: { schema: *point } } } }
components:
  examples:
    Dear: { value: { price: 99 } }
  schemas:
    Point: { type: object, properties: { x: { type: integer }, y: { type: boolean } } }
    Cart:
      type: object
      properties:
        email: { type: string }
        lines: { type: array, items: { type: object, properties: { sku: { type: string }, count: { type: integer } } } }
        tags: { type: array, items: { type: string } }
    Error:
      type: object
      required: [error]
      properties: { error: { type: object, properties: { message: { type: string }, status: { type: integer } } } }
