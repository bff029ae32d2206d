# docs/ci.md explains the jobs and the repository variables.
name: Scheduled matrix

on:
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: scheduled-matrix

defaults:
  run:
    shell: bash

jobs:
  plan:
    name: Plan
    runs-on: ubuntu-latest
    outputs:
      cpu: ${{ steps.plan.outputs.cpu }}
      gpu: ${{ steps.plan.outputs.gpu }}
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - uses: actions/setup-python@a309ff8b426b58ec0e2a45f0f869d46889d02405 # v6.2.0
        with:
          python-version: "3.11"
      - run: python -m pip install nox
      - id: plan
        run: nox -s plan -- --results results --gpu-shards "$GPU_SHARDS" --gpu-backend "$GPU_BACKEND"
        env:
          GPU_SHARDS: ${{ vars.TFREPRO_GPU_SHARDS || 0 }}
          GPU_BACKEND: ${{ vars.TFREPRO_GPU_BACKEND || 'venv' }}
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: results-plan
          path: results
          overwrite: true

  cpu:
    name: ${{ matrix.name }}
    needs: plan
    runs-on: ubuntu-latest
    timeout-minutes: 180
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.plan.outputs.cpu) }}
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - uses: actions/setup-python@a309ff8b426b58ec0e2a45f0f869d46889d02405 # v6.2.0
        with:
          python-version: "3.11"
      - run: python -m pip install nox
      - run: xargs nox -s repro -- --results results <<<"$ARGS"
        env:
          ARGS: ${{ matrix.args }}
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        if: always()
        with:
          name: results-${{ matrix.name }}
          path: results
          overwrite: true

  gpu:
    name: ${{ matrix.name }}
    needs: plan
    if: needs.plan.outputs.gpu != '[]'
    runs-on: [self-hosted, linux, x64, gpu]
    timeout-minutes: 1440
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.plan.outputs.gpu) }}
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - uses: actions/setup-python@a309ff8b426b58ec0e2a45f0f869d46889d02405 # v6.2.0
        with:
          python-version: "3.11"
      - run: python -m pip install nox
      - run: xargs nox -s repro -- --results results <<<"$ARGS"
        env:
          ARGS: ${{ matrix.args }}
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        if: always()
        with:
          name: results-${{ matrix.name }}
          path: results
          overwrite: true

  report:
    name: Merge and report
    needs: [plan, cpu, gpu]
    if: ${{ !cancelled() && needs.plan.result == 'success' }}
    runs-on: ubuntu-latest
    permissions:
      contents: read
      issues: write # the tracking issue
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - uses: actions/setup-python@a309ff8b426b58ec0e2a45f0f869d46889d02405 # v6.2.0
        with:
          python-version: "3.11"
      - run: python -m pip install nox
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: results-*
          path: shards
      # A change or a lost shard fails the next step instead, once it has been reported.
      - run: nox -s cli -- merge shards/* --results merged
        continue-on-error: true
      - run: nox -s cli -- ci report --results merged --junit junit.xml --issue "$GITHUB_REPOSITORY"
        env:
          GITHUB_TOKEN: ${{ github.token }}
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        if: always()
        with:
          name: merged
          path: |
            merged
            junit.xml
          overwrite: true

  site:
    name: Publish the site
    needs: report
    if: ${{ !cancelled() && needs.report.result != 'skipped' && vars.TFREPRO_SITE_URL != '' }}
    runs-on: ubuntu-latest
    permissions:
      contents: write # the branch that keeps earlier runs
      pages: write # the deployment
      id-token: write # proves to Pages where the deployment comes from
    environment: github-pages
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - uses: actions/setup-python@a309ff8b426b58ec0e2a45f0f869d46889d02405 # v6.2.0
        with:
          python-version: "3.11"
      - run: python -m pip install nox
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: merged
      - run: bash .ci/site-branch fetch site
        env:
          GITHUB_TOKEN: ${{ github.token }}
      - run: nox -s cli -- site site --results merged
        env:
          TFREPRO_SITE_URL: ${{ vars.TFREPRO_SITE_URL }}
      - run: bash .ci/site-branch push site
        env:
          GITHUB_TOKEN: ${{ github.token }}
      - uses: actions/upload-pages-artifact@7b1f4a764d45c48632c6b24a0339c27f5614fb0b # v4.0.0
        with:
          path: site
      - uses: actions/deploy-pages@d6db90164ac5ed86f2b6aed7e0febac5b3c0c03e # v4.0.5
