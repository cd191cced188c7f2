# `mayday contract derive` keeps `forbids` and `ignores`, and rewrites the rest.
format: 1
recordings:
  - recordings/oldcrypt.jsonl
  - recordings/quickyaml.jsonl
  - recordings/tidyhttp.jsonl
requires:
  - check_vulnerabilities
  - latest_release
permits:
  - open_pull_request
  - read_changelog
  - run_tests
order:
  - {first: latest_release, then: check_vulnerabilities}
  - {first: latest_release, then: read_changelog}
  - {first: latest_release, then: run_tests}
  - {first: run_tests, then: open_pull_request}
forbids: []
