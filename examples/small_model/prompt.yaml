# A prompt change to try. It was not learned, and it does not help.
world: small-desk
interventions:
  - use: prompt
    tools: [refund]
    text: After an error, first call refunds. If the refund is listed, do not call refund again.
