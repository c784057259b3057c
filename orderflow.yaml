# The services of this repository. devctl, the test kit and ops read this file: see docs/new-service.md.
mail: true
try:
  service: order
  path: /orders
  body: '{"customer":{"email":"ada@example.com"},"currency":"GBP","items":[{"sku":"85123A","quantity":6,"unit_amount":255}]}'
examples:
  checkout:
    - {name: checkout, port: 8084, package: ./examples/checkout/checkout, calls: {ORDER_URL: order}}
    - {name: inventory, port: 8085, package: ./examples/checkout/inventory}
    - {name: payment, port: 8086, package: ./examples/checkout/payment, calls: {PROVIDER_URL: provider}}
    - {name: provider, port: 8087, package: ./examples/checkout/provider, standalone: true}
services:
  - {name: order, port: 8080, exchange: order, emits: [order.created, order.updated]}
  - {name: notification, port: 8081}
  - {name: summary, port: 8082}
  - {name: ops, port: 8083}
