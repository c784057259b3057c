openapi: 3.0.3
info:
  title: Order API
  version: "1"
  description: Each real change adds one to the version and writes one event. Bodies are at most 1 MiB. Answers may gain fields.
servers: [{url: "http://127.0.0.1:8080"}]
security: [{}, {token: []}]
paths:
  /orders:
    post:
      operationId: createOrder
      summary: Place an order, and emit order.created.
      parameters: [{$ref: "#/components/parameters/key"}, {$ref: "#/components/parameters/correlation"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/NewOrder"}}}}
      responses:
        "201": {$ref: "#/components/responses/Order"}
        "413": {$ref: "#/components/responses/Problem"}
        "422": {$ref: "#/components/responses/Problem"}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: listOrders
      summary: List orders, newest first.
      parameters: [{name: status, in: query, allowEmptyValue: true, schema: {$ref: "#/components/schemas/Status"}}, {$ref: "#/components/parameters/limit"}, {$ref: "#/components/parameters/cursor"}]
      responses:
        "200": {description: A page., content: {application/json: {schema: {$ref: "#/components/schemas/OrderPage"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /orders/{id}:
    get:
      operationId: getOrder
      summary: Read an order.
      parameters: [{$ref: "#/components/parameters/id"}]
      responses:
        "200": {$ref: "#/components/responses/Order"}
        default: {$ref: "#/components/responses/Problem"}
    patch:
      operationId: changeOrder
      summary: Change items while created, or the address until shipped.
      parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/key"}, {$ref: "#/components/parameters/match"}, {$ref: "#/components/parameters/correlation"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Patch"}}}}
      responses:
        "200": {$ref: "#/components/responses/Order"}
        "409": {$ref: "#/components/responses/Problem"}
        "412": {$ref: "#/components/responses/Problem"}
        "422": {$ref: "#/components/responses/Problem"}
        default: {$ref: "#/components/responses/Problem"}
  /orders/{id}/pay:
    post:
      operationId: payOrder
      summary: Move from created to paid. If it is there already, nothing changes.
      parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/key"}, {$ref: "#/components/parameters/match"}, {$ref: "#/components/parameters/correlation"}]
      responses:
        "200": {$ref: "#/components/responses/Order"}
        "409": {$ref: "#/components/responses/Problem"}
        "412": {$ref: "#/components/responses/Problem"}
        "422": {$ref: "#/components/responses/Problem"}
        default: {$ref: "#/components/responses/Problem"}
  /orders/{id}/ship:
    post:
      operationId: shipOrder
      summary: Move from paid to shipped. If it is there already, nothing changes.
      parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/key"}, {$ref: "#/components/parameters/match"}, {$ref: "#/components/parameters/correlation"}]
      responses:
        "200": {$ref: "#/components/responses/Order"}
        "409": {$ref: "#/components/responses/Problem"}
        "412": {$ref: "#/components/responses/Problem"}
        "422": {$ref: "#/components/responses/Problem"}
        default: {$ref: "#/components/responses/Problem"}
  /orders/{id}/deliver:
    post:
      operationId: deliverOrder
      summary: Move from shipped to delivered. If it is there already, nothing changes.
      parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/key"}, {$ref: "#/components/parameters/match"}, {$ref: "#/components/parameters/correlation"}]
      responses:
        "200": {$ref: "#/components/responses/Order"}
        "409": {$ref: "#/components/responses/Problem"}
        "412": {$ref: "#/components/responses/Problem"}
        "422": {$ref: "#/components/responses/Problem"}
        default: {$ref: "#/components/responses/Problem"}
  /orders/{id}/cancel:
    post:
      operationId: cancelOrder
      summary: Move from created or paid to cancelled. If it is there already, nothing changes.
      parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/key"}, {$ref: "#/components/parameters/match"}, {$ref: "#/components/parameters/correlation"}]
      responses:
        "200": {$ref: "#/components/responses/Order"}
        "409": {$ref: "#/components/responses/Problem"}
        "412": {$ref: "#/components/responses/Problem"}
        "422": {$ref: "#/components/responses/Problem"}
        default: {$ref: "#/components/responses/Problem"}
components:
  securitySchemes:
    token: {type: http, scheme: bearer, description: "API_TOKEN, when the service has one."}
  parameters:
    limit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 200, default: 50}}
    cursor: {name: cursor, in: query, allowEmptyValue: true, description: The next_cursor of the page before., schema: {type: string}}
    id: {name: id, in: path, required: true, schema: {type: string}}
    key: {name: Idempotency-Key, in: header, description: A repeat within 24 hours gets the first answer., schema: {type: string, maxLength: 257}}
    match: {name: If-Match, in: header, description: An ETag from an earlier answer., schema: {type: string}}
    correlation: {name: X-Correlation-Id, in: header, description: Carried by the event and all that follow from it., schema: {type: string, maxLength: 255}}
  responses:
    Problem:
      description: A refusal that names its cause. 503 means that the database is unavailable.
      content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
    Order:
      description: The order.
      headers:
        ETag: {required: true, schema: {type: string}}
        Location: {description: On a 201., schema: {type: string}}
        Idempotent-Replayed: {description: Present when this is the answer to an earlier request., schema: {type: boolean}}
      content: {application/json: {schema: {$ref: "#/components/schemas/Order"}}}
  schemas:
    Status: {type: string, enum: [created, paid, shipped, delivered, cancelled]}
    Items: {type: array, minItems: 1, maxItems: 5000, items: {$ref: "#/components/schemas/Item"}}
    Item:
      type: object
      required: [sku, quantity, unit_amount]
      properties:
        sku: {type: string, minLength: 1}
        name: {type: string, nullable: true}
        quantity: {type: integer, format: int64, minimum: 1}
        unit_amount: {type: integer, format: int64, minimum: 0, maximum: 9007199254740991, description: In minor units.}
    Customer:
      type: object
      required: [email]
      properties:
        email: {type: string}
        name: {type: string, nullable: true}
    NewOrder:
      description: null means absent. Unknown fields are refused.
      type: object
      required: [customer, currency, items]
      properties:
        reference: {type: string, nullable: true}
        customer: {$ref: "#/components/schemas/Customer"}
        shipping_address: {type: string, nullable: true}
        currency: {type: string, description: An ISO 4217 code in either case., example: GBP}
        items: {$ref: "#/components/schemas/Items"}
    Patch:
      type: object
      properties:
        items: {$ref: "#/components/schemas/Items"}
        shipping_address: {type: string, nullable: true}
    Order:
      type: object
      required: [id, status, version, customer, currency, items, total_amount, created_at, updated_at]
      properties:
        id: {type: string}
        reference: {type: string}
        status: {$ref: "#/components/schemas/Status"}
        version: {type: integer, format: int64, minimum: 1}
        customer: {$ref: "#/components/schemas/Customer"}
        shipping_address: {type: string}
        currency: {type: string, pattern: "^[A-Z]{3}$"}
        items: {$ref: "#/components/schemas/Items"}
        total_amount: {type: integer, format: int64, minimum: 0, maximum: 9007199254740991, description: In minor units.}
        created_at: {type: string, format: date-time}
        updated_at: {type: string, format: date-time}
    OrderPage:
      type: object
      required: [items, next_cursor]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Order"}}
        next_cursor: {type: string, nullable: true}
    FieldError:
      type: object
      required: [pointer, detail]
      properties:
        pointer: {type: string, example: /items/0/quantity}
        detail: {type: string}
    Problem:
      description: An RFC 9457 problem detail.
      type: object
      required: [type, title, status, detail]
      properties:
        type: {type: string}
        title: {type: string}
        status: {type: integer}
        detail: {type: string}
        errors: {type: array, items: {$ref: "#/components/schemas/FieldError"}}
        current_status: {$ref: "#/components/schemas/Status"}
        allowed_moves: {type: array, items: {type: string, enum: [pay, ship, deliver, cancel]}}
