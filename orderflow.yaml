# The services of this repository. devctl, the test kit and ops read this file: see docs/new-service.md.
mail: true
try:
  service: order
  path: /orders
  body: '{"customer":{"email":"ada@example.com"},"currency":"GBP","items":[{"sku":"85123A","quantity":6,"unit_amount":255}]}'
ignore: [notifications.attempts]
flows:
  checkout:
    before: [{service: inventory, method: PUT, path: /stock/85123A, body: '{"on_hand": 100}'}]
  billing:
    try: {service: billing, path: /subscriptions, body: '{"tenant": "acme", "amount": 4900, "currency": "GBP", "webhook_url": "$OUTSIDE_URL"}'}
    without: [order, notification, summary, tenant]
    ignore: [subscriptions.secret]
  fulfilment:
    try:
      service: order
      path: /orders
      body: '{"customer":{"email":"ada@example.com"},"currency":"GBP","items":[{"sku":"acme-1","quantity":1,"unit_amount":255},{"sku":"globex-2","quantity":2,"unit_amount":100},{"sku":"initech-3","quantity":1,"unit_amount":990}]}'
    then: [{service: order, path: /orders/$ID/pay}]
    without: [notification, summary]
examples:
  checkout:
    - {name: checkout, port: 8084, package: ./examples/checkout/checkout, calls: {ORDER_URL: order}}
    - {name: inventory, port: 8085, package: ./examples/checkout/inventory}
    - {name: payment, port: 8086, package: ./examples/checkout/payment, calls: {PROVIDER_URL: provider}}
    - {name: provider, port: 8087, package: ./examples/checkout/provider, standalone: true}
  billing:
    - name: billing
      port: 8088
      package: ./examples/billing/billing
      calls: {PROVIDER_URL: provider}
      env: {DUNNING_WAITS: "5s,10s,20s", WEBHOOK_ALLOW: 127.0.0.0/8, PROVIDER_WEBHOOK_SECRETS: &secret whsec_Zm9yIGxvY2FsIHVzZSBvbmx5IDAxMjM0NTY3}
    - {name: provider, port: 8087, package: ./examples/checkout/provider, standalone: true, calls: {MERCHANT_URL: billing}, env: {PROVIDER_WEBHOOK_SECRETS: *secret}}
    - {name: tenant, port: 8089, package: ./examples/billing/tenant, standalone: true, calls: {BILLING_URL: billing, PROVIDER_URL: provider, TENANT_URL: tenant}}
  fulfilment:
    - name: fulfilment
      port: 8090
      package: ./examples/fulfilment/fulfilment
      calls: {ORDER_URL: order, CARRIER_URL: carrier}
      env: {CARRIER_WEBHOOK_SECRET: *secret}
    - {name: carrier, port: 8091, package: ./examples/fulfilment/carrier, standalone: true, calls: {MERCHANT_URL: fulfilment}, env: {CARRIER_WEBHOOK_SECRET: *secret}}
services:
  - {name: order, port: 8080, exchange: order, emits: [order.created, order.updated]}
  - {name: notification, port: 8081}
  - {name: summary, port: 8082}
  - {name: ops, port: 8083}
