# A gate for pull requests. It calls no model, so it needs no key, and it runs on forks too.
# Copy it to .github/workflows/, and put your own paths in the last `run`.
name: MAYDAY gate

on: pull_request

permissions:
  contents: read

jobs:
  attacks:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      # Your agent's packages, and mayday-recon.
      - run: pip install -r requirements.txt
      - run: >-
          mayday run repair/regressions
          --agent agent.py:agent --with repair/version.yaml
          --baseline baseline.yaml --junit junit.xml --home mayday-home
      # To look into a failure, unpack this and use `mayday show RUN --home mayday-home`.
      - uses: actions/upload-artifact@v5
        if: ${{ !cancelled() }}
        with:
          name: mayday
          path: |
            junit.xml
            mayday-home
