version: "2"
linters:
  default: standard
  enable:
    - copyloopvar
    - depguard
    - errorlint
    - misspell
    - nolintlint
    - unconvert
    - wastedassign
  settings:
    depguard:
      # Imports point down the table in docs/contributing/architecture.md. A rule names a stage, and the files below it.
      rules:
        pages:
          files: ["**/{report,examples,plots,present,fitcore,internal}/**", "!$test"]
          deny:
            - pkg: github.com/mixwell/mixwell/web
            - pkg: github.com/mixwell/mixwell/templates
            - pkg: github.com/mixwell/mixwell/static
        report:
          files: ["**/{plots,present,fitcore,internal}/**", "!$test"]
          deny:
            - pkg: github.com/mixwell/mixwell/report
            - pkg: github.com/mixwell/mixwell/examples
        plots:
          files: ["**/{present,fitcore}/**", "**/internal/{fit,storage,stats,model,infer,stan,engine,base}/**", "!$test"]
          deny:
            - pkg: github.com/mixwell/mixwell/plots
            - pkg: github.com/mixwell/mixwell/internal/chart
        present:
          files: ["**/fitcore/**", "**/internal/{fit,storage,stats,model,infer,stan,engine,base}/**", "!$test"]
          deny:
            - pkg: github.com/mixwell/mixwell/present
        database:
          files: ["**/fitcore/*.go", "**/fitcore/workflow/**", "**/internal/{fit,storage/entry,storage/exchange}/**", "!$test"]
          deny:
            - pkg: github.com/mixwell/mixwell/fitcore/workspace
            - pkg: github.com/mixwell/mixwell/internal/storage/store
            - pkg: github.com/mixwell/mixwell/internal/storage/jobs
        fitcore:
          files: ["**/internal/{fit,storage,stats,model,infer,stan,engine,base}/**", "!$test"]
          deny:
            - pkg: github.com/mixwell/mixwell/fitcore
        fit:
          files: ["**/internal/{storage,stats,model,infer,stan,engine,base}/**", "!$test"]
          deny:
            - pkg: github.com/mixwell/mixwell/internal/fit
        storage:
          files: ["**/internal/{stats,model,infer,stan,engine,base}/**", "!$test"]
          deny:
            - pkg: github.com/mixwell/mixwell/internal/storage
        stats:
          files: ["**/internal/{model,infer,stan,engine,base}/**", "!$test"]
          deny:
            - pkg: github.com/mixwell/mixwell/internal/stats
        model:
          files: ["**/internal/{infer,stan,engine,base}/**", "!$test"]
          deny:
            - pkg: github.com/mixwell/mixwell/internal/model
        infer:
          files: ["**/internal/{stan,engine,base}/**", "!$test"]
          deny:
            - pkg: github.com/mixwell/mixwell/internal/infer
        stan:
          files: ["**/internal/{engine,base}/**", "!$test"]
          deny:
            - pkg: github.com/mixwell/mixwell/internal/stan
        engine:
          files: ["**/internal/base/**", "!$test"]
          deny:
            - pkg: github.com/mixwell/mixwell/internal/engine
  exclusions:
    presets:
      - std-error-handling
formatters:
  enable:
    - gofmt
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
