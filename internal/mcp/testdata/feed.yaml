openapi: 3.1.0
info: { title: Feed, version: "1" }
paths:
  /posts/search:
    post:
      operationId: searchPosts
      tags: [posts]
      x-speakeasy-pagination:
        type: cursor
        inputs: [{ name: cursor, in: parameters, type: cursor }]
        outputs: { nextCursor: $.next, results: $.posts }
      parameters:
        - { name: cursor, in: query, schema: { type: string } }
        - { name: max_items, in: query, schema: { type: integer } }
      responses:
        "200":
          description: A page
          content:
            application/json:
              schema: { type: object, properties: { next: { type: string }, posts: { type: array, items: {} } } }
  /posts/live:
    get:
      operationId: watchPosts
      tags: [posts]
      responses:
        "200": { description: Events, content: { application/x-ndjson: { schema: { type: object } } } }
