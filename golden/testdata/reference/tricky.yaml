# Inputs for which an example is hard to write, and text that must stay text.
openapi: 3.1.0
info:
  title: Tricky </title><script>window.ran = "title"</script> %POLICY% /*SCRIPT*/
  version: "1"
  description: |
    </script><script>window.ran = "script"</script><!--

    <img src=x onerror="window.ran = 'image'"> [a link](javascript:window.ran=1) and [the manual](https://example.com/manual)
servers: [{url: "https://api.tricky.test"}]
paths:
  /limits/{code}:
    put:
      operationId: setLimits
      tags: [Values]
      summary: "<b onmouseover=x>Set</b> `a | b` [c](d) <u>"
      description: "```go\npanic(1)\n```"
      externalDocs: {url: "javascript:window.ran=1"}
      parameters:
        - {name: code, in: path, required: true, schema: {type: string, pattern: "^[A-Z]{2}-\\d+$"}}
        - {name: since, in: query, required: true, schema: {type: string, format: date-time}}
        - {name: X-Mode, in: header, required: true, description: "```\n# Heading <script>", schema: {enum: [slow, fast], default: fast}}
        - {name: page, in: query, example: 7, schema: {type: integer}}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [above, step, ratio, price, sha, pair, tags, flag, mixed, nothing, labels, password, __proto__, class]
              properties:
                above: {type: integer, exclusiveMinimum: 99}
                step: {type: integer, multipleOf: 25, maximum: 0}
                ratio: {type: number, exclusiveMinimum: 0, exclusiveMaximum: 1}
                price: {type: number, format: decimal}
                sha: {type: string, pattern: "^[0-9a-f]+$", minLength: 8, maxLength: 8}
                pair: {type: array, prefixItems: [{type: integer}, {type: string}], minItems: 2}
                tags: {type: array, items: {type: string}, minItems: 2, uniqueItems: true}
                flag: {const: false}
                mixed: {enum: [1, one]}
                nothing: {type: "null"}
                labels: {type: object, additionalProperties: {type: [integer, "null"]}, minProperties: 1}
                password: {type: string, example: hunter2-secret, default: hunter2-secret}
                __proto__: {type: string}
                class: {type: string, format: uuid}
      responses: {"204": {description: Done}}
  /pets:
    get:
      operationId: listPets
      tags: [Pets]
      summary: List the pets
      x-tangram-pagination: {kind: link}
      responses:
        "200":
          description: Pets
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/Pet"}}
    post:
      operationId: adoptPet
      tags: [Pets]
      summary: Adopt a pet
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                pet: {$ref: "#/components/schemas/Pet"}
                note: {type: [string, "null"]}
                weight: {type: [number, "null"]}
                big: {type: integer, format: int64}
                at: {type: string, format: date-time}
                anything: {}
                home: {type: object, properties: {rooms: {type: integer}}, additionalProperties: {type: string}}
            example:
              pet: {kind: dog, tricks: ["sit\n```", "\u202Eyats"]}
              note: null
              weight: 4
              big: 9007199254740993
              at: "2031-02-03T04:05:06+01:00"
              anything: {"a`": [true, null, 1.5]}
              home: {rooms: 3, street: Elm}
      responses:
        "202":
          description: Started
          headers: {Location: {schema: {type: string}}}
  /pets/{id}:
    patch:
      operationId: changePet
      tags: [Pets]
      parameters: [{name: id, in: path, required: true, example: 42, schema: {type: integer}}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [pet, parent]
              properties:
                pet: {$ref: "#/components/schemas/Pet"}
                parent: {$ref: "#/components/schemas/Parent"}
                name: {type: string}
                age: {type: integer}
              anyOf: [{required: [age]}, {required: [name]}]
      responses: {"200": {description: The pet, content: {application/json: {schema: {$ref: "#/components/schemas/Pet"}}}}}
  /photos:
    get:
      operationId: downloadPhoto
      tags: [Photos]
      responses: {"200": {description: A photo, content: {image/png: {}}}}
    post:
      operationId: uploadPhoto
      tags: [Photos]
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema: {type: object, required: [files], properties: {files: {type: array, items: {type: string, format: binary}}}}
      responses: {"200": {description: Progress, content: {text/event-stream: {schema: {type: string}}}}}
components:
  schemas:
    Pet:
      oneOf: [{$ref: "#/components/schemas/Cat"}, {$ref: "#/components/schemas/Dog"}]
      discriminator: {propertyName: kind, mapping: {cat: "#/components/schemas/Cat", dog: "#/components/schemas/Dog"}}
    Cat: {type: object, required: [id, kind], properties: {id: {type: integer, readOnly: true}, kind: {type: string}}}
    Dog: {type: object, required: [kind], properties: {kind: {type: string}, tricks: {type: array, items: {type: string}}}}
    Parent:
      type: object
      required: [parent, children]
      properties:
        parent: {oneOf: [{$ref: "#/components/schemas/Parent"}, {type: "null"}]}
        children: {type: array, items: {$ref: "#/components/schemas/Parent"}}
