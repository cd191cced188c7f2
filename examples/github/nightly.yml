# Runs the attacks on a live model each night. It reaches Bedrock by OIDC, so no key is stored.
# Copy it to .github/workflows/, and set the repository variables that it names.
name: MAYDAY nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency: mayday-nightly

jobs:
  live:
    runs-on: ubuntu-latest
    timeout-minutes: 55 # the role's credentials last an hour
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      # Your agent's packages, and mayday-recon[bedrock].
      - run: pip install -r requirements.txt
      - uses: aws-actions/configure-aws-credentials@v6
        with:
          role-to-assume: ${{ vars.MAYDAY_ROLE_ARN }}
          aws-region: ${{ vars.AWS_REGION }}
      - env:
          MODEL_ID: ${{ vars.BEDROCK_MODEL_ID }}
        run: >-
          mayday run repair/regressions
          --model "bedrock:$MODEL_ID" --with repair/version.yaml
          --trials 3 --budget-usd 10 --junit junit.xml --home mayday-home
      # `mayday export RUN --home mayday-home` turns a failure into a test that needs no model.
      - uses: actions/upload-artifact@v5
        if: ${{ !cancelled() }}
        with:
          name: mayday-nightly
          path: |
            junit.xml
            mayday-home
