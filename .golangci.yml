version: "2"
run:
  build-tags: [faults, releases]
linters:
  enable: [bodyclose, copyloopvar, errorlint, gochecknoinits, misspell, nilnesserr, revive, unconvert, unparam, usestdlibvars, wastedassign]
  settings:
    misspell:
      ignore-rules: [cancelled]
  exclusions:
    generated: strict
formatters:
  enable: [gofmt]
