openapi: 3.1.0
info:
  title: Catalogue
  version: 1.0.0

paths:
  /search:
    get:
      operationId: searchBooks
      x-tangram-upstream:
        path: /books
      parameters:
        - { name: title, in: query, schema: { type: string } }
      responses:
        "200":
          description: The books that match.
          content:
            application/json:
              schema: { type: array, items: { type: object } }
