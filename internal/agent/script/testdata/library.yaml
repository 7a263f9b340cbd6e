openapi: 3.1.0
info: {title: Library, version: "1"}
security: [{bearer: []}]
components:
  securitySchemes:
    bearer: {type: http, scheme: bearer}
  schemas:
    Book:
      type: object
      properties:
        id: {type: integer, format: int64}
        title: {type: string}
        note: {}
paths:
  /books:
    get:
      operationId: listBooks
      tags: [Books]
      parameters:
        - {name: cursor, in: query, schema: {type: string}}
      responses:
        "200":
          description: A page
          content:
            application/json:
              schema:
                type: object
                properties:
                  data: {type: array, items: {$ref: "#/components/schemas/Book"}}
                  next_cursor: {type: [string, "null"]}
    post:
      operationId: createBook
      tags: [Books]
      requestBody: &body
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Book"}
      responses: &book
        "200":
          description: The book
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Book"}
  /books/{book}:
    parameters:
      - {name: book, in: path, required: true, schema: {type: integer, format: int64}}
    get: {operationId: getBook, tags: [Books], responses: *book}
    patch: {operationId: updateBook, tags: [Books], requestBody: *body, responses: *book}
