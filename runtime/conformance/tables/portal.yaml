openapi: 3.1.0
info: {title: Portal, version: "1"}
servers: [{url: "https://portal.test/api"}]
security: [{account: []}]
components:
  securitySchemes:
    account: {type: apiKey, in: cookie, name: sid, x-tangram-signer: {name: cookies, login: /accounts/login/}}
paths:
  /notes:
    get:
      operationId: listNotes
      responses:
        "204": {description: None}
        "302": {description: Elsewhere}
    put:
      operationId: putNotes
      responses: {"204": {description: Stored}}
