name: stackpulse
description: Record a build, report what took the time or failed, and fail the job if it got slower.
branding:
  icon: activity
  color: orange

inputs:
  run:
    description: The command to record. bash runs it, with -e and -o pipefail.
    required: true
  working-directory:
    description: Where it runs.
    default: .
  fail-above:
    description: Fail if the time grew by more than this percentage and than the noise. "none" only reports.
    default: "10"
  metric:
    description: The time to compare, cpu or wall.
    default: cpu
  baselines:
    description: How many earlier runs are kept to compare with.
    default: "10"
  keep:
    description: Whether a successful run becomes a baseline. "auto" keeps those of the default branch.
    default: auto
  stuck-after:
    description: Diagnose a hang after this long without progress.
    default: 5m
  time-limit:
    description: End the command after this long, such as 50m, and report who was still running.
    default: ""
  options:
    description: More options for stackpulse-run, such as --files.
    default: ""
  name:
    description: Names the artifact and the baselines. By default they belong to the job, its matrix and the command.
    default: ""
  programs:
    description: A directory with stackpulse's programs. By default they are taken from the PATH, or else built once and cached.
    default: ""

outputs:
  report:
    description: The path of the page of Markdown, for a comment on a pull request.
    value: ${{ steps.settings.outputs.directory }}/artifacts/report.md
  recording:
    description: The path of the recording, with its secrets masked.
    value: ${{ steps.settings.outputs.directory }}/artifacts/run.db.zst

# Inputs reach the scripts only through the environment, so that none is ever read as shell code.
runs:
  using: composite
  steps:
    - id: settings
      name: Work out the settings
      shell: bash
      run: '"$GITHUB_ACTION_PATH/packaging/ci/github-prepare"'
      env:
        COMMAND: ${{ inputs.run }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
        KEEP: ${{ inputs.keep }}
        MATRIX: ${{ toJSON(matrix) }}
        NAME: ${{ inputs.name }}
        PROGRAMS: ${{ inputs.programs }}

    - id: built
      name: Fetch the programs
      if: steps.settings.outputs.source != ''
      uses: actions/cache/restore@v5
      with:
        path: ${{ steps.settings.outputs.programs }}
        key: stackpulse-programs-${{ runner.arch }}-${{ steps.settings.outputs.source }}

    - name: Build the programs
      if: steps.settings.outputs.source != '' && steps.built.outputs.cache-hit != 'true'
      shell: bash
      run: '"$GITHUB_ACTION_PATH/packaging/ci/github-build" "$PROGRAMS"'
      env:
        PROGRAMS: ${{ steps.settings.outputs.programs }}

    - name: Keep the programs
      if: steps.settings.outputs.source != '' && steps.built.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ steps.settings.outputs.programs }}
        key: stackpulse-programs-${{ runner.arch }}-${{ steps.settings.outputs.source }}

    - name: Fetch the baselines
      uses: actions/cache/restore@v5
      with:
        path: ${{ steps.settings.outputs.directory }}/baselines
        key: ${{ steps.settings.outputs.name }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: ${{ steps.settings.outputs.name }}-

    - id: record
      name: Run the command
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      run: exec "$GITHUB_ACTION_PATH/packaging/ci/stackpulse-ci" record bash -eo pipefail -c "$STACKPULSE_COMMAND"
      env:
        STACKPULSE_COMMAND: ${{ inputs.run }}
        STACKPULSE_DIR: ${{ steps.settings.outputs.directory }}
        STACKPULSE_FAIL_ABOVE: ${{ inputs.fail-above }}
        STACKPULSE_METRIC: ${{ inputs.metric }}
        STACKPULSE_PROGRAMS: ${{ steps.settings.outputs.programs }}
        STACKPULSE_RUN_OPTIONS: ${{ inputs.options }}
        STACKPULSE_STUCK_AFTER: ${{ inputs.stuck-after }}
        STACKPULSE_TIME_LIMIT: ${{ inputs.time-limit }}

    - name: Write the report
      if: always() && steps.record.outcome != 'skipped'
      shell: bash
      run: '"$GITHUB_ACTION_PATH/packaging/ci/stackpulse-ci" report'
      env:
        STACKPULSE_BASELINES: ${{ inputs.baselines }}
        STACKPULSE_DIR: ${{ steps.settings.outputs.directory }}
        STACKPULSE_FAIL_ABOVE: ${{ inputs.fail-above }}
        STACKPULSE_KEEP: ${{ steps.settings.outputs.keep }}
        STACKPULSE_METRIC: ${{ inputs.metric }}
        STACKPULSE_PROGRAMS: ${{ steps.settings.outputs.programs }}

    - name: Keep the baselines
      if: always() && steps.record.outcome == 'success' && steps.settings.outputs.keep == 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ steps.settings.outputs.directory }}/baselines
        key: ${{ steps.settings.outputs.name }}-${{ github.run_id }}-${{ github.run_attempt }}

    - name: Keep the report and the recording
      if: always() && steps.record.outcome != 'skipped'
      uses: actions/upload-artifact@v7
      with:
        name: ${{ steps.settings.outputs.name }}
        path: ${{ steps.settings.outputs.directory }}/artifacts
        overwrite: true
