openapi: 3.1.0
info: {title: Signed, version: "1"}
servers: [{url: "https://queue.eu-west-1.amazonaws.com"}]
security: [{aws: []}, {key: []}, {user: []}]
components:
  securitySchemes:
    aws: {type: apiKey, in: header, name: Authorization, x-amazon-apigateway-authtype: awsSigv4}
    key: {type: apiKey, in: header, name: X-Api-Key}
    user: {type: http, scheme: bearer}
paths:
  /things/{key+}:
    parameters:
      - {name: key, in: path, required: true, schema: {type: string}}
    get:
      operationId: getThing
      parameters:
        - {name: tag, in: query, schema: {type: array, items: {type: string}}}
        - {name: tag-x, in: query, schema: {type: string}}
        - {name: X-Amz-Date, in: header, schema: {type: string}}
        - {name: X-Amz-Meta-Note, in: header, schema: {type: string}}
      responses:
        "204": {description: Found}
        "302": {description: Elsewhere}
    put:
      operationId: putThing
      requestBody: {content: {application/octet-stream: {schema: {type: string, format: binary}}}}
      responses: {"204": {description: Stored}}
  /#Action=Send:
    post:
      operationId: sendThing
      parameters:
        - {name: Action, in: query, required: true, schema: {type: string, enum: [Send]}}
      requestBody: {content: {application/json: {schema: {type: object, properties: {text: {type: string}}}}}}
      responses: {"204": {description: Sent}}
  /health:
    get:
      operationId: getHealth
      security: []
      responses: {"204": {description: Well}}
