# Names and text that mean something to Python, Pydantic or a checker.
openapi: 3.1.0
info:
  title: "coding: rot13 \"\"\" \\"
  version: "1"
  description: "# -*- coding: rot13 -*-\n# type: ignore\n# noqa\n\"\"\"; raise SystemExit; ''' \\N{DASH} \\"
servers: [{url: "https://hostile.test"}]
paths:
  /things:
    post:
      operationId: import
      x-tangram-resource: Call
      x-tangram-action: Import
      summary: "ends in a quote\""
      parameters:
        - {name: from, in: query, schema: {type: string}}
        - {name: self, in: query, schema: {type: string}}
        - {name: X-Trace-Id, in: header, schema: {type: string}}
        - {name: "ﬁle", in: query, schema: {type: string}}
        - {name: file, in: query, schema: {type: string}}
        - {name: 2fa, in: query, schema: {type: string, enum: ["'''", "\"\\", "\u2028", "😀"]}}
      requestBody:
        content:
          application/json:
            schema: {type: object, properties: {thing: {$ref: "#/components/schemas/Model"}, keys: {$ref: "#/components/schemas/Keys"}}}
      responses:
        "200": {description: It, content: {application/json: {schema: {$ref: "#/components/schemas/Model"}}}}
  /models:
    get:
      x-tangram-resource: Call
      x-tangram-action: Models
      responses:
        "200": {description: It, content: {application/json: {schema: {$ref: "#/components/schemas/Literal"}}}}
  /str:
    get:
      x-tangram-resource: Call
      x-tangram-action: Str
      responses:
        "200": {description: It, content: {text/plain: {schema: {type: string}}}}
components:
  schemas:
    Model:
      type: object
      properties:
        class: {type: string}
        json: {type: string}
        model_config: {type: string}
        model_name: {type: string}
        _private: {type: integer}
        __dunder__: {type: integer}
        self: {type: string}
        l: {type: integer}
        str: {type: string}
        list: {type: array, items: {type: string, enum: [a, "it's"]}}
        float: {type: number}
        datetime: {type: string, format: date-time}
        field: {$ref: "#/components/schemas/Field"}
        none: {$ref: "#/components/schemas/None"}
    Keys:
      type: object
      properties:
        Field: {$ref: "#/components/schemas/Field"}
        items: {type: array, items: {type: integer}}
        int: {type: integer}
        datetime: {type: string, format: date-time}
    Field: {type: object, properties: {camelCase: {type: string}, parent: {$ref: "#/components/schemas/Model"}}}
    None: {type: object, properties: {a: {}}}
    Literal:
      oneOf:
        - {type: string, enum: [all]}
        - {type: string, format: date-time}
        - {type: integer}
        - {type: number}
        - {type: array, items: {$ref: "#/components/schemas/Literal"}}
        - {type: object, required: [a], properties: {a: {type: string}, b: {type: string}}}
        - {type: object, required: [b], properties: {b: {type: integer}, c: {$ref: "#/components/schemas/Literal"}}}
