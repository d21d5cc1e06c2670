# A job that extends .stackpulse sets STACKPULSE_COMMAND, and has stackpulse's programs on its PATH
# or in the directory STACKPULSE_PROGRAMS. `stackpulse-ci --help` lists the other variables.
.stackpulse:
  variables:
    STACKPULSE_DIR: $CI_PROJECT_DIR/.stackpulse
  script:
    - &set_up |
      stackpulse_ci=${STACKPULSE_PROGRAMS:+$STACKPULSE_PROGRAMS/}stackpulse-ci
      if [ "${CI_COMMIT_BRANCH:-}" = "$CI_DEFAULT_BRANCH" ]; then
        export STACKPULSE_KEEP="${STACKPULSE_KEEP:-true}"
      fi
    - '"$stackpulse_ci" record sh -ec "${STACKPULSE_COMMAND:?}"'
    - '"$stackpulse_ci" report'
  # After a failure or a kill, the report is written here.
  after_script:
    - *set_up
    - '"$stackpulse_ci" report'
    - cat "$STACKPULSE_DIR/artifacts/report.md"
  # All branches read one cache, to which only the default branch adds.
  cache:
    key: stackpulse-$CI_JOB_NAME_SLUG
    paths: [.stackpulse/baselines]
    unprotect: true
    when: always
  artifacts:
    expose_as: stackpulse
    paths: [.stackpulse/artifacts/]
    when: always
