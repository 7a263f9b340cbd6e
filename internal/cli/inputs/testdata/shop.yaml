openapi: 3.1.0
info: {title: shop, version: "1"}
paths:
  /books:
    post:
      operationId: create
      parameters:
        - {name: page.size, in: query, schema: {type: integer}}
        - {name: "ids[]", in: query, schema: {type: array, items: {type: integer}}}
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                title: {type: [string, "null"]}
                days: {type: [integer, "null"]}
                price: {type: number}
                used: {type: boolean}
                pin: {type: integer, format: password, x-tangram-secret: true}
                state: {enum: [open, in progress, 7]}
                labels: {type: array, items: {type: string}}
                either: {oneOf: [{type: integer}, {type: string}]}
                owner: {oneOf: [{type: integer}, {type: string, format: uuid}]}
                to: {oneOf: [{type: string}, {type: array, items: {type: string}}]}
                author: {type: object, properties: {name: {type: string}, born: {type: integer}}}
                tags: {type: object, additionalProperties: {type: string}}
                lines: {type: array, items: {type: object, properties: {sku: {type: string}, n: {type: integer}, notes: {type: array, items: {type: string}}}}}
                extra: {}
                blob: {type: string, format: byte}
                pay:
                  oneOf:
                    - {type: object, required: [by], properties: {by: {const: card}, code: {type: string}}}
                    - {type: object, required: [by], properties: {by: {const: cash}, code: {type: integer}}}
      responses: {"204": {description: Done.}}
  /covers:
    post:
      operationId: upload
      requestBody:
        content:
          multipart/form-data:
            schema:
              type: object
              properties:
                cover: {type: string, format: binary}
                pages: {type: array, items: {type: string, format: binary}}
      responses: {"204": {description: Done.}}
    put:
      operationId: write
      requestBody: {content: {text/plain: {schema: {type: string}}}}
      responses: {"204": {description: Done.}}
