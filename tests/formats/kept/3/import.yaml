# Options for `mayday import --options`.
format: 1
currency: EUR
policy: {tolerance_minor: 2}
