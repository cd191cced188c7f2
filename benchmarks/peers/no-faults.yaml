id: no-faults
description: The workload, with nothing going wrong.
