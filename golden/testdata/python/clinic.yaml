openapi: 3.1.0
info: {title: Clinic, version: "1", description: "Inputs of Python's own types, nulls that clear, and failures with bodies."}
servers: [{url: "https://clinic.test"}]
paths:
  /visits:
    get:
      operationId: listVisits
      tags: [visits]
      parameters:
        - {name: cursor, in: query, schema: {type: string}}
        - {name: date, in: query, schema: {type: [string, "null"], format: date}}
        - {name: doctors, in: query, schema: {type: array, items: {type: string, format: uuid}}}
        - {name: minFee, in: query, schema: {type: string, format: decimal}}
      responses:
        "200":
          description: A page
          content:
            application/json:
              schema:
                type: object
                properties:
                  visits: {type: array, items: {$ref: "#/components/schemas/Visit"}}
                  next_cursor: {type: string}
        default: {description: Failed, content: {application/json: {schema: {$ref: "#/components/schemas/Problem"}}}}
    post:
      operationId: createVisit
      tags: [visits]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [room]
              properties:
                room: {type: [string, "null"]}
                reason: {type: string, description: Why the patient comes.}
                note: {type: [string, "null"]}
                extra: {}
                tags: {type: object}
                at: {type: string, format: time}
                home: {type: object, required: [city], properties: {city: {type: string}}}
                payer: {type: object, required: [iban], properties: {iban: {type: string}}}
                bills: {type: object, additionalProperties: {type: array, items: {$ref: "#/components/schemas/Bill"}}}
      responses:
        "201": {description: The visit, content: {application/json: {schema: {$ref: "#/components/schemas/Visit"}}}}
        "409": {description: Taken, content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Visit"}}}}}
        "422": {description: Invalid, content: {application/json: {schema: {$ref: "#/components/schemas/Invalid"}}}}
        4XX: {description: Refused, content: {application/json: {schema: {$ref: "#/components/schemas/APIError"}}}}
        default: {description: Failed, content: {application/json: {schema: {$ref: "#/components/schemas/Problem"}}}}
  /visits/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: string, format: uuid}}]
    get:
      operationId: getVisit
      tags: [visits]
      responses:
        "200": {description: The visit, content: {application/json: {schema: {$ref: "#/components/schemas/Visit"}}}}
    patch:
      operationId: updateVisit
      tags: [visits]
      requestBody: {content: {application/json: {schema: {type: object, properties: {note: {type: [string, "null"]}}}}}}
      responses: {"204": {description: Stored}}
  /queue:
    get:
      operationId: watchQueue
      tags: [queue]
      parameters:
        - {name: timeout, in: query, schema: {type: integer}}
        - {name: models, in: query, schema: {type: string}}
        - {name: list, in: query, schema: {type: string}}
        - {name: builtins, in: query, schema: {type: string}}
      responses:
        "200": {description: Who waits, content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Visit"}}}}}
components:
  schemas:
    Visit:
      type: object
      required: [id]
      properties:
        id: {type: string, format: uuid}
        timeout: {type: integer, readOnly: true}
        note: {type: [string, "null"]}
        home: {type: object, required: [city], properties: {city: {type: string}, zip: {type: string}}}
        payer: {type: object, properties: {name: {type: string}}}
        bill: {$ref: "#/components/schemas/Bill"}
    Bill:
      type: object
      properties:
        fee: {type: [string, "null"], format: decimal}
        tax: {type: number, format: decimal}
        either: {anyOf: [{type: number}, {type: string}]}
        cap: {anyOf: [{type: number}, {type: string, enum: [none]}]}
        due: {type: string, format: date}
        doctor: {type: string, format: uuid}
    Problem: {type: object, required: [title], properties: {title: {type: string}, owed: {type: number, format: decimal}}}
    Invalid: {type: object, required: [fields], properties: {fields: {type: array, items: {type: string}}}}
    APIError:
      oneOf:
        - {type: object, required: [code], properties: {code: {type: integer}}}
        - {$ref: "#/components/schemas/Problem"}
