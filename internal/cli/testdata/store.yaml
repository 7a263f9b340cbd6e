openapi: 3.1.0
info: {title: Store, version: '1'}
servers: [{url: 'https://store.test'}]
paths:
  /buckets:
    get:
      operationId: getAllBuckets
      parameters: [{name: cursor, in: query, schema: {type: string}}]
      responses:
        200:
          description: A page
          content:
            application/json:
              schema: {properties: {items: {type: array, items: {type: string}}, next_cursor: {type: string}}}
              example: {items: [photos]}
    post:
      requestBody:
        content:
          application/json:
            schema:
              properties:
                name: {type: string}
                schedule: {type: string, example: "*/5 \"\"\" `a` ''b'' @internal \u202E\n//go:embed </p> \\"}
                size: {type: integer, maximum: 10, example: 70707}
                password: {type: string}
                policy: {$ref: '#/components/schemas/Policy'}
            examples: {first: {$ref: '#/components/examples/Bucket'}}
      responses: {204: {description: Made}}
      callbacks:
        onFull:
          '{$request.body#/name}':
            post:
              requestBody:
                content:
                  application/json:
                    schema: {required: [bytes], properties: {bytes: {type: integer}, policy: {$ref: '#/components/schemas/Policy'}}}
    delete: {responses: {200: {description: Gone, content: {application/json: {schema: {type: integer}}}}}}
  /buckets/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: string}, example: b-17}]
    delete: {responses: {204: {description: Gone}}}
  /collections/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: string}}]
    delete: {operationId: deleteCollection, x-tangram-action: DeleteCollection, responses: {204: {description: Gone}}}
components:
  examples:
    Bucket: {value: {name: holiday snaps, password: S3CRET}}
  schemas:
    Policy:
      required: [id]
      properties: {id: {type: string, readOnly: true}, days: {type: integer}}
