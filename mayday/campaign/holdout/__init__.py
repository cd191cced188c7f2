"""The gate and the sealed set, which only a campaign may read, and the scores made from them."""
