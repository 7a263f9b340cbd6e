openapi: 3.1.0
info: {title: "Tides */ `and` ${waves}", version: "1"}
servers: [{url: "https://tides.test"}]
paths:
  /ports/{port-id}:
    put:
      operationId: new
      tags: [call]
      description: "*/ throw 1; /* @deprecated in prose\u2028@ts-nocheck #__NO_SIDE_EFFECTS__ a@b.test {@link X}\n@ts-ignore"
      parameters:
        - {name: port-id, in: path, required: true, schema: {type: string}}
        - {name: sort, in: query, schema: {type: string, enum: ["`${x}`", "a\\b\u2028", ""]}}
        - {name: toString, in: query, schema: {type: string}}
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                b: {type: string, default: "*/"}
                "1": {type: integer, enum: [1, 9007199254740993]}
                __proto__: {$ref: "#/components/schemas/Record"}
                constructor: {type: string}
      responses:
        "200": {description: Tides, content: {application/json: {schema: {$ref: "#/components/schemas/Promise"}}}}
  /then:
    get: {operationId: then, tags: [actions], responses: {"204": {description: None}}}
  /潮位:
    get: {operationId: 2fa, tags: [潮位], responses: {"204": {description: None}}}
components:
  schemas:
    Record: {type: object, additionalProperties: {$ref: "#/components/schemas/Record"}}
    Policy: {type: object, required: [n], properties: {n: {type: string}, on: {const: true}}, additionalProperties: {type: integer}}
    Promise:
      type: object
      properties:
        policy: {$ref: "#/components/schemas/Policy"}
        mixed: {enum: [1, one, false]}
        tree: {$ref: "#/components/schemas/Tree"}
    Tree: {oneOf: [{type: string}, {type: array, items: {$ref: "#/components/schemas/Tree"}}]}
