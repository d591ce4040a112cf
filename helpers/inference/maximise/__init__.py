"""Find the maximum of a log-likelihood. Each level calls the one before it.

    newton        steps from one start to a smooth peak
    local         reaches a local maximum of any kind: a peak, a bound, a corner or an edge
    multistart    does so from many starts, and picks the best
    samples       finds the estimate of every sample, with few multistart searches

`maximum` holds the result. The other modules are safeguards, or serve at corners and edges.
"""
