name: Veneer
description: Judge Karpenter's NodePools in a pull request, and tell which nodes the change would replace.

inputs:
  paths:
    description: The files and folders to read, one a line.
    default: .
  args:
    description: Flags for both commands, one a line, such as --exclude=test or --values=prod.yaml.
    default: ""
  config:
    description: The webhook's settings, or the chart's values file.
    default: ""
  fail-on:
    description: Fail on a finding of this severity (error, fix or warning), or a worse one.
    default: error
  strict:
    description: Also fail if a pool needs a fix, or can launch nothing.
    default: "true"
  base:
    description: The revision to compare with. By default the pull request's target, or the commit before a push.
    default: ""
  prune:
    description: Count a pool that leaves the files as deleted.
    default: "true"
  max-replaced:
    description: Fail if the change could replace more nodes than this number or share. By default it only reports.
    default: ""
  sarif:
    description: Where to write the findings as SARIF.
    default: veneer.sarif
  veneer:
    description: A veneer program that is installed already. By default the one in this repository is installed.
    default: ""

outputs:
  sarif:
    description: The SARIF file, which is written even if the job fails.
    value: ${{ steps.check.outputs.sarif }}

# Inputs reach the scripts only as variables, so none of them is ever read as shell.
runs:
  using: composite
  steps:
    - name: Install Veneer
      id: install
      shell: bash
      env:
        PROGRAM: ${{ inputs.veneer }}
      run: |
        if [ -z "$PROGRAM" ]; then
          python3 -m venv "$RUNNER_TEMP/veneer"
          "$RUNNER_TEMP/veneer/bin/pip" install --quiet "$GITHUB_ACTION_PATH"
          PROGRAM="$RUNNER_TEMP/veneer/bin/veneer"
        fi
        echo "program=$PROGRAM" >> "$GITHUB_OUTPUT"

    - name: Check the pools
      id: check
      shell: bash
      env:
        PROGRAM: ${{ steps.install.outputs.program }}
        WORDS: |
          ${{ inputs.args }}
          ${{ inputs.paths }}
        CONFIG: ${{ inputs.config }}
        FAIL_ON: ${{ inputs.fail-on }}
        STRICT: ${{ inputs.strict }}
        SARIF: ${{ inputs.sarif }}
      run: |
        check=("$PROGRAM" check --fail-on "$FAIL_ON" ${CONFIG:+--config "$CONFIG"})
        [ "$STRICT" = false ] || check+=(--strict)
        while read -r word; do check+=(${word:+"$word"}); done <<< "$WORDS"
        status=0
        "${check[@]}" > "$RUNNER_TEMP/check.txt" 2>&1 || status=$?
        mkdir -p "$(dirname "$SARIF")"
        "${check[@]}" -o sarif > "$RUNNER_TEMP/check.sarif" 2> /dev/null || true
        if [ -s "$RUNNER_TEMP/check.sarif" ]; then
          mv "$RUNNER_TEMP/check.sarif" "$SARIF"
          echo "sarif=$SARIF" >> "$GITHUB_OUTPUT"
        fi
        cat "$RUNNER_TEMP/check.txt"
        # Indented, it is a block of code that no name can break out of. A summary holds 1 MiB.
        { printf '### veneer check\n\n'; tail -n 500 "$RUNNER_TEMP/check.txt" | sed 's/^/    /'; } >> "$GITHUB_STEP_SUMMARY"
        echo "status=$status" >> "$GITHUB_OUTPUT"

    - name: Tell what the change replaces
      id: impact
      shell: bash
      env:
        PROGRAM: ${{ steps.install.outputs.program }}
        WORDS: |
          ${{ inputs.args }}
          ${{ inputs.paths }}
        BASE: ${{ inputs.base }}
        BEFORE: ${{ github.event.merge_group.base_sha || github.event.before }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
        PRUNE: ${{ inputs.prune }}
        MAX_REPLACED: ${{ inputs.max-replaced }}
      run: |
        # The first push of a branch has only zeros before it.
        [[ "$BEFORE" =~ [^0] ]] || BEFORE="origin/$DEFAULT_BRANCH"
        target=${GITHUB_BASE_REF:+origin/$GITHUB_BASE_REF}
        wanted=${BASE:-${target:-$BEFORE}}
        status=0
        # Where the branch left its target, so that what has landed there since is not taken for this change.
        if fork=$(git merge-base --end-of-options "$wanted" HEAD); then
          impact=("$PROGRAM" impact --base "$fork" -o markdown ${MAX_REPLACED:+--max-replaced "$MAX_REPLACED"})
          [ "$PRUNE" = false ] || impact+=(--prune)
          while read -r word; do impact+=(${word:+"$word"}); done <<< "$WORDS"
          "${impact[@]}" > "$RUNNER_TEMP/impact.md" || status=$?
        else
          echo "The checkout lacks the revision to compare with. Give actions/checkout fetch-depth: 0." > "$RUNNER_TEMP/impact.md"
          status=2
        fi
        [ -s "$RUNNER_TEMP/impact.md" ] || echo "What this replaces can't be told. The job's log says why." > "$RUNNER_TEMP/impact.md"
        { echo; cat "$RUNNER_TEMP/impact.md"; } | tee -a "$GITHUB_STEP_SUMMARY"
        echo "status=$status" >> "$GITHUB_OUTPUT"

    - name: Give the verdict
      shell: bash
      env:
        CHECK: ${{ steps.check.outputs.status }}
        IMPACT: ${{ steps.impact.outputs.status }}
      run: |
        echo "veneer check exited $CHECK, and veneer impact $IMPACT. The job's summary has both reports."
        exit $((CHECK > IMPACT ? CHECK : IMPACT))
