version: "2"
linters:
  default: standard
  enable: [bodyclose, copyloopvar, errorlint, gocritic, misspell, modernize, nilerr, nolintlint, revive, rowserrcheck, unconvert, unparam, usestdlibvars]
  settings:
    errcheck:
      exclude-functions: ["(*database/sql.Tx).Rollback"]
    misspell:
      ignore-rules: [cancelled, cancelling, mosquitto]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofumpt, goimports]
  settings:
    gofumpt:
      module-path: tiffin
    goimports:
      local-prefixes: [tiffin]
