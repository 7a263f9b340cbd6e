# Results and values that Go holds in types of their own.
openapi: 3.1.0
info: {title: Answers, version: "1"}
paths:
  /bills:
    post:
      operationId: createBill
      tags: [bills]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [total]
              properties:
                total: {type: number, format: decimal}
                notes: {type: array, items: {type: [object, "null"], additionalProperties: {type: string}}}
      responses:
        "201": {description: Made}
  /bills/latest:
    get:
      operationId: getBill
      tags: [bills]
      responses:
        "200":
          description: The bill
          content:
            application/json: {schema: {$ref: "#/components/schemas/Bill"}}
            application/pdf: {}
    patch:
      operationId: updateBill
      tags: [bills]
      requestBody:
        content:
          application/merge-patch+json:
            schema:
              type: object
              properties:
                payer: {$ref: "#/components/schemas/Payer"}
                terms: {type: object, properties: {days: {type: integer}}}
      responses:
        "204": {description: Changed}
  /bills/changes:
    get:
      operationId: watchBills
      tags: [bills]
      responses:
        "200":
          description: A successful response.(streaming responses)
          content:
            application/json: {schema: {$ref: "#/components/schemas/Bill"}}
components:
  schemas:
    Bill:
      type: object
      required: [total]
      properties:
        total: {type: number, format: decimal}
        payer: {$ref: "#/components/schemas/Payer"}
    Payer:
      type: object
      properties:
        phone: {type: string}
