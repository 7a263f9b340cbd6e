# The source of jobs.json: go test ./loader/openapi -run PollingTable -update
openapi: 3.0.3
info: {title: Jobs, version: "1"}
servers: [{url: "https://api.jobs.test/v1"}]
security: [{bearer: []}, {key: []}]
paths:
  /imports:
    post:
      operationId: createImport
      parameters:
        - {name: X-Tenant, in: header, schema: {type: string}}
        - {name: If-Match, in: header, schema: {type: string}}
        - {name: Idempotency-Key, in: header, schema: {type: string}}
      requestBody: {content: {application/json: {schema: {properties: {name: {type: string}}}}}}
      responses:
        "202": {description: Started, headers: {Location: {schema: {type: string}}}}
  /reports:
    post:
      operationId: createReport
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Report"}}}}
        "202": {description: Started, headers: {Operation-Location: {schema: {type: string}}}}
  /machines/{name}:
    parameters:
      - {name: name, in: path, required: true, schema: {type: string}}
      - {name: api-version, in: query, required: true, schema: {type: string}}
    get:
      operationId: getMachine
      responses:
        "200": {description: It, content: {application/json: {schema: {$ref: "#/components/schemas/Machine"}}}}
    put:
      operationId: putMachine
      x-ms-long-running-operation: true
      requestBody: {content: {application/json: {schema: {properties: {size: {type: string}}}}}}
      responses:
        "200": {description: It, content: {application/json: {schema: {$ref: "#/components/schemas/Machine"}}}}
        "201": {description: It, content: {application/json: {schema: {$ref: "#/components/schemas/Machine"}}}}
    post:
      operationId: scanMachine
      x-ms-long-running-operation: true
      x-ms-long-running-operation-options: {final-state-via: location}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Report"}}}}
        "202": {description: Started}
    delete:
      operationId: deleteMachine
      x-ms-long-running-operation: true
      responses: {"202": {description: Started}, "204": {description: Gone}}
  /counts:
    post:
      operationId: createCount
      x-tangram-polling:
        status: {operation: getJob}
        state: state
        success: [done]
        failure: [failed, stopped]
        running: [queued, in_progress]
        error: problem
        result: {path: output}
      responses:
        "201": {description: Started, content: {application/json: {schema: {$ref: "#/components/schemas/Job"}}}}
  /exports:
    post:
      operationId: createExport
      x-tangram-polling:
        status: {operation: getJob, inputs: {id: response.job}}
        state: state
        success: done
        error: problem
        result: {operation: getFile, inputs: {name: status.file}}
      responses:
        "202": {description: Started, content: {application/json: {schema: {properties: {job: {type: integer}}}}}}
  /jobs/{id}:
    get:
      operationId: getJob
      parameters: [{name: id, in: path, required: true, schema: {type: string}}]
      responses:
        "200": {description: It, content: {application/json: {schema: {$ref: "#/components/schemas/Job"}}}}
  /files/{name}:
    get:
      operationId: getFile
      parameters: [{name: name, in: path, required: true, schema: {type: string}}]
      responses:
        "200": {description: It, content: {application/pdf: {schema: {type: string, format: binary}}}}
components:
  securitySchemes:
    bearer: {type: http, scheme: bearer}
    key: {type: apiKey, in: query, name: pass}
  schemas:
    Report: {type: object, properties: {rows: {type: integer}}}
    Machine: {type: object, properties: {name: {type: string}, properties: {type: object}}}
    Job:
      type: object
      properties:
        id: {type: string}
        state: {type: string}
        problem: {type: string}
        file: {type: string}
        output: {$ref: "#/components/schemas/Report"}
