version: "2"
run:
  build-tags: [faults, releases]
linters:
  enable: [bodyclose, copyloopvar, depguard, errorlint, gochecknoinits, misspell, nilnesserr, revive, unconvert, unparam, usestdlibvars, wastedassign]
  settings:
    errcheck:
      exclude-functions: # a service refuses to start if one of these has failed
        - (*example.com/orderflow/pkg/messaging.Bus).Subscribe
        - (*example.com/orderflow/pkg/messaging.Bus).SubscribeWith
        - (*example.com/orderflow/pkg/jobs.Runner).Handle
    misspell:
      ignore-rules: [cancelled]
    # Imports point one way.
    depguard:
      rules:
        case-study:
          files: ["**/services/{order,notification,summary}/**", "**/examples/**"]
          deny:
            - {pkg: example.com/orderflow/internal, desc: "the case study imports only what another module can"}
        examples:
          files: ["**/examples/**", "!$test"]
          deny:
            - {pkg: example.com/orderflow/db, desc: "an example has its own schema"}
        libraries:
          files: ["**/pkg/{messaging,jobs,workflow,loop,web}/**", "${config-path}/internal/**", "!$test"]
          deny:
            - {pkg: example.com/orderflow/pkg/service, desc: "the libraries work without pkg/service"}
            - {pkg: example.com/orderflow/api, desc: "the libraries know no service"}
        shared:
          files: ["**/pkg/{messaging,jobs,workflow,loop,web,service}/**", "${config-path}/internal/**", "**/dev/testkit/**", "**/services/ops/**", "!$test"]
          deny:
            - {pkg: example.com/orderflow/pkg/events, desc: "shared packages know nothing of orders"}
            - {pkg: example.com/orderflow/examples, desc: "shared packages know no example"}
        internals:
          files: ["${config-path}/internal/**", "!$test"]
          deny:
            - {pkg: example.com/orderflow/pkg/messaging, desc: "pkg imports internal, and not the other way round"}
            - {pkg: example.com/orderflow/pkg/jobs, desc: "pkg imports internal, and not the other way round"}
        production:
          files: ["**/pkg/**", "${config-path}/internal/**", "**/services/**", "**/examples/**", "**/cmd/orderctl/**", "!**/opstest/**", "!$test"]
          deny:
            - {pkg: example.com/orderflow/dev, desc: "development code is never in a service's binary"}
            - {pkg: github.com/testcontainers, desc: "test code is never in a service's binary"}
            - {pkg: github.com/stretchr/testify, desc: "test code is never in a service's binary"}
        amqp:
          files: ["!**/internal/broker/**", "!**/dev/{testkit,crashtest}/**", "!**/bench/**", "!$test"]
          deny:
            - {pkg: github.com/rabbitmq/amqp091-go, desc: "only internal/broker speaks AMQP"}
        orderctl:
          files: ["**/cmd/orderctl/**", "!$test"]
          deny:
            - {pkg: example.com/orderflow/pkg/messaging, desc: "orderctl speaks HTTP only"}
            - {pkg: example.com/orderflow/internal/broker, desc: "orderctl speaks HTTP only"}
  exclusions:
    generated: strict
formatters:
  enable: [gofmt]
