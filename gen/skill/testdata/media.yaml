openapi: 3.1.0
info: { title: Media, version: "1" }
paths:
  /photos:
    get:
      operationId: listPhotos
      tags: [photos]
      responses:
        "200": { description: A page., content: { application/json: { schema: { type: array, items: {} } } } }
    post:
      operationId: createPhoto
      tags: [photos]
      requestBody:
        content:
          multipart/form-data:
            schema: { type: object, properties: { photo: { type: string, format: binary } } }
      responses:
        "204": { description: Done. }
  /photos/live:
    get:
      operationId: watchPhotos
      tags: [photos]
      responses:
        "200": { description: Events., content: { application/x-ndjson: { schema: { type: object } } } }
