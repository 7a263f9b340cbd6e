openapi: 3.1.0
info: {title: FastAPI, version: 0.1.0}
paths:
  /:
    get: {operationId: read_root__get}
  /health:
    get: {operationId: health_health_get}
  /api/v1/items/:
    get: {operationId: read_items_api_v1_items__get}
    post: {operationId: create_item_api_v1_items__post}
  /api/v1/items/{item_id}:
    get: {operationId: read_item_api_v1_items__item_id__get}
    put: {operationId: update_item_api_v1_items__item_id__put}
    patch: {operationId: patch_item_api_v1_items__item_id__patch}
    delete: {operationId: delete_item_api_v1_items__item_id__delete}
  /api/v1/items/{item_id}/archive:
    post: {operationId: archive_item_api_v1_items__item_id__archive_post}
  /api/v1/users:
    get: {tags: [users], operationId: list_users_api_v1_users_get}
  /api/v1/users/{user_id}:
    get: {tags: [users], operationId: get_user_api_v1_users__user_id__get}
  /sign-up:
    post: {tags: [users], operationId: register_user_sign_up_post}
