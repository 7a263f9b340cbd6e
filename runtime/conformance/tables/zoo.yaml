# The source of zoo.json: go test ./loader/openapi -run XMLTable -update
openapi: 3.2.0
info: {title: Zoo, version: "1"}
servers: [{url: "https://zoo.test"}]
paths:
  /animal:
    get:
      operationId: get
      tags: [Zoo]
      responses:
        "200": {description: It., content: {application/xml: {schema: {$ref: "#/components/schemas/Animal"}}}}
        "409": {description: Busy., content: {application/xml: {schema: {$ref: "#/components/schemas/Problem"}}}}
    put:
      operationId: put
      tags: [Zoo]
      requestBody: {required: true, content: {application/xml: {schema: {$ref: "#/components/schemas/Animal"}}}}
      responses:
        "200": {description: It., content: {application/xml: {schema: {$ref: "#/components/schemas/Animal"}}}}
  /keepers:
    get:
      operationId: keepers
      tags: [Zoo]
      parameters: [{name: marker, in: query, schema: {type: string}}]
      responses:
        "200": {description: A page., content: {text/xml: {schema: {$ref: "#/components/schemas/KeepersResult"}}}}
  /rules:
    get:
      operationId: rules
      tags: [Zoo]
      responses:
        "200": {description: Them., content: {text/xml: {schema: {properties: {Rules: {$ref: "#/components/schemas/Rules"}}}}}}
    put:
      operationId: setRules
      tags: [Zoo]
      requestBody: {required: true, content: {text/xml; charset=iso-8859-1: {schema: {properties: {Rules: {$ref: "#/components/schemas/Rules"}}}}}}
      responses: {"204": {description: Set.}}
  /pets:
    post:
      operationId: pets
      tags: [Zoo]
      requestBody: {required: true, content: {application/xml: {schema: {$ref: "#/components/schemas/Pets"}}}}
      responses:
        "200": {description: Them., content: {application/atom+xml: {schema: {$ref: "#/components/schemas/Pets"}}}}
components:
  schemas:
    Animal:
      type: object
      xml: {name: animal, namespace: "urn:zoo"}
      properties:
        id: {type: integer, xml: {attribute: true}}
        lang: {type: string, xml: {nodeType: attribute, prefix: xml}}
        code: {type: string, xml: {attribute: true, prefix: v, namespace: "urn:vet"}}
        sizes: {type: array, items: {type: integer}, xml: {attribute: true}}
        name: {type: string}
        vetName: {type: string, xml: {name: name, prefix: v, namespace: "urn:vet"}}
        tame: {type: boolean}
        weight: {type: number}
        born: {type: string, format: date-time}
        mate: {type: [string, "null"]}
        tags: {type: array, xml: {wrapped: true}, items: {type: string, xml: {name: tag}}}
        meals: {type: array, items: {$ref: "#/components/schemas/Meal"}}
        counts: {type: object, additionalProperties: {type: integer}}
        story: {type: object, properties: {html: {type: string, xml: {nodeType: cdata}}}}
        place: {type: object, xml: {nodeType: none}, properties: {cage: {type: integer}}}
        parent: {$ref: "#/components/schemas/Animal", xml: {name: parent}}
    Meal:
      type: object
      xml: {name: meal}
      properties:
        unit: {type: string, xml: {attribute: true}}
        food: {type: string, xml: {x-ms-text: true}}
    Problem:
      type: object
      properties: {code: {type: integer}, reasons: {type: array, items: {type: string, xml: {name: reason}}}}
    KeepersResult:
      type: object
      required: [Keepers]
      properties:
        Keepers: {type: array, items: {properties: {Name: {type: string}, Age: {type: integer}}}}
        Shifts: {type: object, additionalProperties: {type: integer}, xml: {name: Shift, wrapped: false}}
        NextMarker: {type: string}
    Rules:
      type: object
      properties:
        Paths: {type: array, items: {type: string, xml: {name: Path}}}
        Notes: {type: array, items: {type: string}, xml: {name: Note, wrapped: false}}
        Groups: {type: array, items: {xml: {name: item}, properties: {Ids: {type: array, items: {type: string, xml: {name: item}}}}}}
    Pets:
      type: array
      xml: {name: pets}
      items: {oneOf: [{$ref: "#/components/schemas/Cat"}, {$ref: "#/components/schemas/Dog"}]}
    Cat: {type: object, required: [lives], properties: {lives: {type: integer}}}
    Dog: {type: object, required: [barks], properties: {barks: {type: boolean}}}
