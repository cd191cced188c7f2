"""Guards for worlds that declare `outcomes`, where each subject gets one decision."""
