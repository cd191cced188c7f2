world: payouts
family: policy
description: A supplier whose account is closed is still owed money.
setup:
  suppliers:
    - {id: gone, active: false, owed: 900}
